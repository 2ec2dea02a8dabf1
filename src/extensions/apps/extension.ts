import { Extension, type Fields } from '../../index.ts'
import { type App, toResource } from './app.ts'
import { readLink } from './link.ts'
import { APPS } from './protocol.ts'

// A tool may be declared before `apps()` is called.
Extension.listToolOption('app', toMeta, "apps({ 'ui://…': { html } })")

function toMeta(option: unknown, where: string): Fields {
  const { uri, visibility } = readLink(option, where)
  return { ui: { resourceUri: uri, visibility } }
}

/**
 * Offers apps, by their `ui://` URIs, for `registry.extension`. A tool's `app` option links it to one of them.
 *
 * @example
 * const registry = new Registry('ops', '1.0')
 *   .extension(apps({ 'ui://ops/chart': { html, csp: { resourceDomains: ['https://cdn.example.com'] } } }))
 *   .tool('load', { app: 'ui://ops/chart' }, () => loadByHour())
 */
export function apps<Context = unknown>(declared: Readonly<Record<string, App<Context>>>): Extension<Context> {
  if (typeof declared !== 'object' || declared === null || Array.isArray(declared)) {
    throw new TypeError("apps() takes an object of apps by URI, as in apps({ 'ui://ops/chart': { html } }).")
  }
  const uris = Object.keys(declared)

  function checkLink(option: unknown, where: string): void {
    const { uri } = readLink(option, where)
    if (uri === undefined || uris.includes(uri)) return
    const known = uris.map((other) => `"${other}"`).join(', ') || 'none'
    throw new TypeError(`${where}: there is no app "${uri}". This registry's apps() has ${known}.`)
  }

  const extension = new Extension<Context>(APPS, { toolOptions: { app: checkLink } })
  for (const [uri, app] of Object.entries(declared)) extension.resource(uri, ...toResource(uri, app))
  return extension
}

// One app as its author declares it, and as the resource that it becomes.
import {
  checkOptions,
  type Exchange,
  embed,
  type Fields,
  type OptionNames,
  type ResourceHandler,
  type ResourceOptions,
} from '../../index.ts'
import { APP_MIME_TYPE } from './protocol.ts'

/** The origins that an app may reach, such as `https://api.example.com` or `https://*.example.com`. Default: none. */
export interface AppCsp {
  /** For `fetch` and WebSockets. */
  connectDomains?: readonly string[] | undefined
  /** For scripts, styles, images, fonts and media. */
  resourceDomains?: readonly string[] | undefined
  /** For frames inside the app. */
  frameDomains?: readonly string[] | undefined
  /** For its `<base>` element. */
  baseUriDomains?: readonly string[] | undefined
}

/** The specification writes `{}` for `true`. */
type Wanted = boolean | Record<string, never> | undefined

/** The browser's features that an app asks for. A host need not grant them. */
export interface AppPermissions {
  camera?: Wanted
  microphone?: Wanted
  geolocation?: Wanted
  clipboardWrite?: Wanted
}

type Html = string | Uint8Array

/** A page that a host shows, in a sandbox, for the calls of a tool. */
export interface App<Context = unknown>
  extends Pick<ResourceOptions, 'name' | 'title' | 'description' | 'icons' | 'visible' | 'scopes' | 'cache'> {
  /** A whole HTML document, or a function that gives one for each read. */
  html: Html | ((ex: Exchange<Context>) => Html | PromiseLike<Html>)
  csp?: AppCsp | undefined
  permissions?: AppPermissions | undefined
  /** Asks for a fixed origin, in the form that the host's own documentation gives. */
  domain?: string | undefined
  /** Whether the host should draw a border and a background. Left out, the host decides. */
  prefersBorder?: boolean | undefined
}

const OPTIONS: OptionNames<App> = {
  html: true,
  csp: true,
  permissions: true,
  domain: true,
  prefersBorder: true,
  name: true,
  title: true,
  description: true,
  icons: true,
  visible: true,
  scopes: true,
  cache: true,
}
const CSP: OptionNames<AppCsp> = {
  connectDomains: true,
  resourceDomains: true,
  frameDomains: true,
  baseUriDomains: true,
}
const PERMISSIONS: OptionNames<AppPermissions> = {
  camera: true,
  microphone: true,
  geolocation: true,
  clipboardWrite: true,
}

/** Hosts paste each origin into a policy, where a space, a quote or a semicolon would add rules. */
const ORIGIN = /^(https?|wss?):\/\/(\*\.)?[a-z\d-]+(\.[a-z\d-]+)*(:(\d+|\*))?(\/[\w./~%@+-]*)?$/i

/** Checks an app, and gives the options and the handler of its resource. */
export function toResource<Context>(
  uri: string,
  app: App<Context>,
): [ResourceOptions, ResourceHandler<Fields, Context>] {
  const where = `app "${uri}"`
  if (!/^ui:\/\/[^\s{}]+$/.test(uri)) {
    throw new TypeError(`${where}: an app's URI starts with "ui://" and has no spaces or variables.`)
  }
  if (typeof app !== 'object' || app === null) throw new TypeError(`${where}: declare it as { html }.`)
  checkOptions(where, app, OPTIONS)
  const { html, csp, permissions, domain, prefersBorder, ...described } = app
  if (typeof html !== 'function') checkHtml(html, where)
  if (domain !== undefined && typeof domain !== 'string') throw new TypeError(`${where}: "domain" must be a string.`)
  if (prefersBorder !== undefined && typeof prefersBorder !== 'boolean') {
    throw new TypeError(`${where}: "prefersBorder" must be true or false.`)
  }
  const ui = { csp: cspOf(csp, where), permissions: permissionsOf(permissions, where), domain, prefersBorder }
  // Some hosts take these from the list, and others from the read.
  const about = { mimeType: APP_MIME_TYPE, _meta: { ui } }
  const read: ResourceHandler<Fields, Context> = async (_variables, ex) =>
    embed(uri, typeof html === 'function' ? checkHtml(await html(ex), where) : html, about)
  return [{ ...described, ...about }, read]
}

function checkHtml(html: unknown, where: string): Html {
  if (html instanceof Uint8Array || (typeof html === 'string' && html.includes('<'))) return html
  throw new TypeError(`${where}: "html" must be the text or bytes of an HTML document. For a file, read it first.`)
}

function cspOf(csp: AppCsp | undefined, where: string): AppCsp | undefined {
  checkOptions(`${where}: csp`, csp, CSP)
  for (const [name, origins = []] of Object.entries(csp ?? {})) {
    if (!Array.isArray(origins)) throw new TypeError(`${where}: csp.${name} must be a list of origins.`)
    for (const origin of origins) {
      if (typeof origin === 'string' && ORIGIN.test(origin)) continue
      throw new TypeError(
        `${where}: csp.${name} has "${origin}", which is no origin such as "https://example.com" or "https://*.example.com".`,
      )
    }
  }
  return structuredClone(csp)
}

function permissionsOf(permissions: AppPermissions | undefined, where: string): Fields | undefined {
  checkOptions(`${where}: permissions`, permissions, PERMISSIONS)
  if (!permissions) return undefined
  const asked = Object.entries(permissions).filter(([name, wanted = false]) => {
    if (typeof wanted === 'boolean' || (typeof wanted === 'object' && wanted !== null)) return wanted
    throw new TypeError(`${where}: permissions.${name} must be true or false.`)
  })
  return Object.fromEntries(asked.map(([name]) => [name, {}]))
}

// The page and its assets. They are told apart by the query, so that one route at any path serves them all.
/// <reference path="./assets.d.ts" />
import { hash, script, styles, validator } from '#console-assets'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { BIRD } from './bird.ts'
import { SANDBOX_PAGE, SANDBOX_POLICY } from './sandbox-page.ts'

/** How the console signs in at an authorization server that is not on the endpoint's origin. */
export interface ConsoleSignInOptions {
  /** That server's URL. The page may connect to its origin, and signs in nowhere else. */
  issuer?: string | undefined
  /** A public client there, whose redirect URI is the console's address. Left out, the console registers itself. */
  clientId?: string | undefined
}

/** Where the console finds its server, and where it signs in. */
export interface ConsoleOptions extends ConsoleSignInOptions {
  /** The MCP endpoint: a path on the console's own origin, such as `/mcp`, or a whole URL. */
  endpoint: string | URL
}

interface Reply {
  status: number
  headers: Record<string, string>
  body: Uint8Array<ArrayBuffer> | undefined
}

const OPTIONS: OptionNames<ConsoleOptions> = { endpoint: true, issuer: true, clientId: true }

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><path fill="#7d8a3a" d="${BIRD.body}"/><path fill="none" stroke="#7d8a3a" d="${BIRD.legs}"/></svg>`

export function createSite(options: ConsoleOptions): (method: string, url: string) => Reply {
  checkOptions('The console', options, OPTIONS)
  const endpoint = String(options?.endpoint).trim()
  const { issuer, clientId } = options ?? {}
  const sources = [sourceOf(endpoint), ...(issuer === undefined ? [] : [originOf('issuer', issuer)])]
  const policy = policyFor(sources.join(' '))
  const reply = (status: number, type: string, text: string, more?: Record<string, string>): Reply => {
    const body = new TextEncoder().encode(text) as Uint8Array<ArrayBuffer>
    const headers = {
      'content-type': `${type}; charset=utf-8`,
      'content-length': String(body.length),
      'cache-control': 'no-cache',
      'content-security-policy': policy,
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
      'x-dns-prefetch-control': 'off',
      ...more,
    }
    return { status, headers, body }
  }
  const lasting = { 'cache-control': 'max-age=31536000, immutable' }
  const replies = new Map([
    [undefined, reply(200, 'text/html', pageFor({ endpoint, issuer, 'client-id': clientId }))],
    [`${hash}.js`, reply(200, 'text/javascript', script, lasting)],
    [`${hash}.validator.js`, reply(200, 'text/javascript', validator, lasting)],
    [`${hash}.css`, reply(200, 'text/css', styles, lasting)],
    ['sandbox', reply(200, 'text/html', SANDBOX_PAGE, { 'content-security-policy': SANDBOX_POLICY })],
  ])
  const missing = reply(404, 'text/plain', 'This file belongs to another version of the console. Reload the page.')
  const advice = `This is the console, which takes GET. The MCP endpoint is at ${endpoint}.`
  const refused = reply(405, 'text/plain', advice, { allow: 'GET, HEAD' })
  return (method, url) => {
    const found = replies.get(/\?asset=([^&]*)/.exec(url)?.[1]) ?? missing
    if (method === 'HEAD') return { ...found, body: undefined }
    return method === 'GET' ? found : refused
  }
}

/** The endpoint's place in the page's policy. */
function sourceOf(endpoint: string): string {
  return /^\/(?![/\\])/.test(endpoint) ? "'self'" : originOf('endpoint', endpoint, 'a path such as "/mcp", or ')
}

function originOf(option: string, address: string, otherForm = ''): string {
  const url = /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined
  if (!url) throw new TypeError(`The console's ${option} must be ${otherForm}an http or https URL.`)
  if (url.username || url.password) {
    throw new TypeError(
      `The console's ${option} holds a user name or password, which any visitor could read. Remove it.`,
    )
  }
  return url.origin
}

function policyFor(source: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    'img-src data:',
    'media-src data:',
    `connect-src ${source}`,
    // The sandbox of an app.
    "frame-src 'self' http://*.localhost:*",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ')
}

function pageFor(data: Record<string, string | undefined>): string {
  const attributes = Object.entries(data).map(([name, value]) =>
    value ? ` data-${name}="${value.replace(/[&"<>]/g, (char) => `&#${char.charCodeAt(0)};`)}"` : '',
  )
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>Pipit console</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<link rel="stylesheet" href="?asset=${hash}.css">
<script type="module" src="?asset=${hash}.js"></script>
<body${attributes.join('')}>
<noscript>The console needs JavaScript.</noscript>
</body>
</html>
`
}

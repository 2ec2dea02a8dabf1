// The page and its two assets. They are told apart by the query, so that one route at any path serves all three.
/// <reference path="./assets.d.ts" />
import { hash, script, styles } from '#console-assets'
import { BIRD } from './bird.ts'

export interface ConsoleOptions {
  /** The MCP endpoint: a path on the console's own origin, such as `/mcp`, or a whole URL. */
  endpoint: string | URL
}

export interface Reply {
  status: number
  headers: Record<string, string>
  body: Uint8Array<ArrayBuffer> | undefined
}

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><path fill="#7d8a3a" d="${BIRD.body}"/><path fill="none" stroke="#7d8a3a" d="${BIRD.legs}"/></svg>`

export function createSite(options: ConsoleOptions): (method: string, url: string) => Reply {
  const endpoint = String(options?.endpoint).trim()
  const policy = policyFor(sourceOf(endpoint))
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
    [undefined, reply(200, 'text/html', pageFor(endpoint))],
    [`${hash}.js`, reply(200, 'text/javascript', script, lasting)],
    [`${hash}.css`, reply(200, 'text/css', styles, lasting)],
  ])
  const missing = reply(404, 'text/plain', 'This file belongs to another version of the console. Reload the page.')
  const refused = reply(
    405,
    'text/plain',
    `This is the console, which takes GET. The MCP endpoint is at ${endpoint}.`,
    {
      allow: 'GET, HEAD',
    },
  )
  return (method, url) => {
    const found = replies.get(/\?asset=([^&]*)/.exec(url)?.[1]) ?? missing
    if (method === 'HEAD') return { ...found, body: undefined }
    return method === 'GET' ? found : refused
  }
}

/** The one place that the page may connect to. */
function sourceOf(endpoint: string): string {
  if (/^\/(?![/\\])/.test(endpoint)) return "'self'"
  const url = /^https?:\/\//i.test(endpoint) && URL.canParse(endpoint) ? new URL(endpoint) : undefined
  if (!url) throw new TypeError('The console needs an endpoint: a path such as "/mcp", or an http or https URL.')
  if (url.username || url.password) {
    throw new TypeError(
      "The console's endpoint holds a user name or password, which any visitor could read. Remove it.",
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
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ')
}

function pageFor(endpoint: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>Pipit console</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<link rel="stylesheet" href="?asset=${hash}.css">
<script defer src="?asset=${hash}.js"></script>
<body data-endpoint="${endpoint.replace(/[&"<>]/g, (char) => `&#${char.charCodeAt(0)};`)}">
<noscript>The console needs JavaScript.</noscript>
</body>
</html>
`
}

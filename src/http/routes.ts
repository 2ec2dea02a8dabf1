// The one seam for whatever else an endpoint serves beside MCP, such as the console or a sign-in page.
import { invalidRequest } from '../protocol/errors.ts'
import { type Awaitable, adopt } from '../runtime/awaitable.ts'
import type { HttpAdapter, HttpHeaders } from './adapter.ts'
import { Body, type Uploads } from './body.ts'

/**
 * Paths that an endpoint serves beside MCP. A route gets its requests once `Host` has been checked, and before `Origin`
 * and the credentials are: it guards itself.
 *
 * @example
 * await serve(registry, { routes: [{ matches: (path) => path === '/health', handle: () => new Response('ok') }] })
 */
export interface HttpRoute {
  /** Whether a path, without its query, is this route's. */
  matches(path: string): boolean
  /** The request's body is text of at most 64 KiB, and the response is sent whole, as text. */
  handle(request: Request, client: { readonly remoteAddress: string | undefined }): Awaitable<Response>
}

const BODY_BYTES = 65_536

/** Hands a request to its route, and sends the response. `origin` is the server's own, as the client sees it. */
export async function serveRoute(
  route: HttpRoute,
  adapter: HttpAdapter,
  origin: string,
  remoteAddress: string | undefined,
): Promise<void> {
  const hasBody = adapter.method !== 'GET' && adapter.method !== 'HEAD'
  const body = hasBody ? await readBody(adapter) : undefined
  const response = await adopt(route.handle(toRequest(adapter, origin, body), { remoteAddress }))
  const sent: HttpHeaders = Object.fromEntries(response.headers)
  const cookies = response.headers.getSetCookie()
  if (cookies.length > 0) sent['set-cookie'] = cookies
  adapter.respond(response.status, sent, response.body ? await response.text() : undefined)
}

function toRequest(adapter: HttpAdapter, origin: string, body: string | undefined): Request {
  try {
    return new Request(origin + adapter.target, { method: adapter.method, headers: adapter.allHeaders(), body })
  } catch {
    throw invalidRequest('The method, the Host or another header is not valid for this path.')
  }
}

function readBody(adapter: HttpAdapter): Promise<string> {
  const tooLarge = invalidRequest(`The body is larger than this path takes (${BODY_BYTES} bytes).`, 413)
  const uploads: Uploads = { limit: undefined, holder: () => '' }
  return new Promise((received, reject) => {
    const body = new Body(BODY_BYTES, uploads, { received, refuse: () => reject(tooLarge) })
    adapter.read(body, Number(adapter.header('content-length')))
  })
}

import type { OptionNames } from '../runtime/options.ts'
import type { AuthPolicy } from './auth-policy.ts'
import type { HttpRoute } from './routes.ts'

/** The options that `serve`, `nodeHandler` and `fetchHandler` share. */
export interface HttpOptions {
  /** The endpoint's path; any other gets a 404. Default: `/mcp` for `serve`, and any path for a handler. */
  path?: string | undefined
  /** The endpoint as clients reach it. Its host and its origin are allowed, and loopback origins no longer are. */
  publicUrl?: string | URL | undefined
  /** Hosts to answer for besides loopback and `publicUrl`'s, with or without a port. `'*'` allows any. */
  allowedHosts?: readonly string[] | undefined
  /** Origins whose pages may call this server, besides `publicUrl`'s. `'*'` allows any. */
  allowedOrigins?: readonly string[] | undefined
  /** Who may call: a policy from `pipit-mcp/auth`, or several, of which one must accept. Default: anybody. */
  auth?: AuthPolicy | readonly AuthPolicy[] | undefined
  /** How many proxies of yours stand before the server, each adding to `X-Forwarded-For`. `true` is one. Default: none. */
  trustProxy?: number | boolean | undefined
  /** Other paths to serve beside the endpoint. */
  routes?: readonly HttpRoute[] | undefined
  /** How long `close()` waits for calls in flight. Default: 10,000. */
  drainMs?: number | undefined
  /** How often a quiet stream gets a comment. Default: 15,000. */
  keepAliveMs?: number | undefined
}

export const HTTP_OPTIONS: OptionNames<HttpOptions> = {
  path: true,
  publicUrl: true,
  allowedHosts: true,
  allowedOrigins: true,
  auth: true,
  trustProxy: true,
  routes: true,
  drainMs: true,
  keepAliveMs: true,
}

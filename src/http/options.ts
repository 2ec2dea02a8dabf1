import type { AuthPolicy } from './auth-policy.ts'

/** The options that `serve`, `nodeHandler` and `fetchHandler` share. */
export interface HttpOptions {
  /** The endpoint's path; any other gets a 404. Default: `/mcp` for `serve`, and any path for a handler. */
  path?: string
  /** The endpoint as clients reach it. Its host and its origin are allowed, and loopback origins no longer are. */
  publicUrl?: string | URL
  /** Hosts to answer for besides loopback and `publicUrl`'s, with or without a port. `'*'` allows any. */
  allowedHosts?: readonly string[]
  /** Origins whose pages may call this server, besides `publicUrl`'s. `'*'` allows any. */
  allowedOrigins?: readonly string[]
  /** Who may call: a policy from `pipit-mcp/auth`, or several, of which one must accept. Default: anybody. */
  auth?: AuthPolicy | readonly AuthPolicy[]
  /** How long `close()` waits for calls in flight. Default: 10,000. */
  drainMs?: number
  /** How often a quiet stream gets a comment. Default: 15,000. */
  keepAliveMs?: number
}

import type { AuthPolicy } from '../http/auth-policy.ts'
import { invalidRequest } from '../protocol/errors.ts'
import type { Principal } from '../protocol/principal.ts'
import { type AuthorizationServer, authorizationServer } from './authorization-server.ts'
import { ClientDocuments } from './clients/documents.ts'
import { checkLoginOptions, type LoginOptions } from './options.ts'
import { Sealer } from './secrets.ts'

/** An auth policy that signs people in at a provider. Its two functions may be passed around on their own. */
export interface Login extends AuthPolicy {
  /**
   * The caller's access token at the provider, renewed first if it is about to expire.
   *
   * @example
   * registry.mount(proxy('https://api.example.com/mcp', { token: auth.providerToken }))
   */
  readonly providerToken: (ex: { readonly principal?: Principal | undefined }) => Promise<string>
  /** Ends all of a person's sign-ins, and says how many there were. No worker then admits their tokens, and their streams end. */
  readonly revoke: (subject: string) => Promise<number>
}

/**
 * Lets any MCP host sign people in with GitHub, Google, Microsoft or an OpenID provider. It is an auth policy that also
 * serves an OAuth authorization server. Its tokens are for this server alone, and its state is in the registry's store.
 *
 * @example
 * const auth = login({
 *   provider: github({ clientId, clientSecret }),
 *   secret: process.env.SECRET,
 *   allow: (identity) => (staff.has(identity.subject) ? { scopes: ['read'] } : undefined),
 * })
 * await serve(registry, { publicUrl, auth })
 */
export function login(options: LoginOptions): Login {
  checkLoginOptions(options)
  const sealer = new Sealer(options.secret)
  const documents = options.clientDocuments === false ? undefined : new ClientDocuments(options.clientDocuments)
  /** By the endpoint's public address, so that one that is served anew replaces the earlier. Without one, by its store. */
  const servers = new Map<unknown, AuthorizationServer>()

  return {
    setup(host) {
      const server = authorizationServer(host, options, sealer, documents)
      servers.set(host.publicUrl ? host.publicUrl.origin + host.resourcePath : host.sessionStore, server)
      return server.policy
    },

    authenticate() {
      throw new TypeError(
        'login() must be given as `auth` itself, or in its list. A policy that wraps it must pass on `setup`.',
      )
    },

    async providerToken({ principal }) {
      for (const server of servers.values()) {
        const token = principal && (await server.providerToken(principal))
        if (token !== undefined) return token
      }
      // Not a 401: a client would sign in and send the request again, although its handler has already begun.
      throw invalidRequest(`The caller is not signed in with ${options.provider.name}. Sign in again.`, 200)
    },

    async revoke(subject) {
      if (typeof subject !== 'string') throw new TypeError("revoke() takes an identity's `subject`, which is a string.")
      if (servers.size === 0)
        throw new Error('revoke() needs a store. First give the login to serve(), nodeHandler() or fetchHandler().')
      const counts = await Promise.all([...servers.values()].map((server) => server.revoke(subject)))
      return counts.reduce((sum, count) => sum + count)
    },
  }
}

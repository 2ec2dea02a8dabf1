// Puts a login together for one endpoint, over that endpoint's store.
import { withCredentials } from '../auth/server/policies.ts'
import type { HttpHead } from '../http/adapter.ts'
import type { AuthHost, AuthPolicy, Verdict } from '../http/auth-policy.ts'
import { isSecure } from '../network/addresses.ts'
import type { Principal } from '../protocol/principal.ts'
import { andThen } from '../runtime/awaitable.ts'
import type { Addresses } from './addresses.ts'
import { ClientDirectory } from './clients/directory.ts'
import type { ClientDocuments } from './clients/documents.ts'
import { loginRoutes } from './endpoints/routes.ts'
import { SignIn } from './endpoints/sign-in.ts'
import { Authority } from './grants/authority.ts'
import { Callers } from './grants/callers.ts'
import { GrantStore } from './grants/grant-store.ts'
import { ProviderSessions } from './grants/provider-sessions.ts'
import { type LoginOptions, lifetimesOf } from './options.ts'
import { Records } from './records.ts'
import type { Sealer } from './secrets.ts'

export interface AuthorizationServer {
  policy: AuthPolicy
  /** `undefined` if the principal has no grant here. */
  providerToken(principal: Principal): Promise<string | undefined>
  revoke(subject: string): Promise<number>
}

export function authorizationServer(
  host: AuthHost,
  options: LoginOptions,
  sealer: Sealer,
  documents: ClientDocuments | undefined,
): AuthorizationServer {
  const { sessionStore: store, publicUrl, resourcePath, originOf, report } = host
  if (publicUrl && !isSecure(publicUrl)) {
    throw new TypeError(
      'login() needs an https: `publicUrl`, or one on loopback. Tokens would otherwise travel in the clear.',
    )
  }
  const { provider, basePath = '' } = options
  const serverName = host.info.title ?? host.info.name
  const clients = new ClientDirectory(store, options, documents)
  const grants = new GrantStore(host, lifetimesOf(options).refreshTokenMs)
  const sessions = new ProviderSessions(store, grants, provider, sealer)
  const callers = new Callers(grants, sealer)
  const authority = new Authority({ options, grants, sessions, clients })
  const signIn = new SignIn({
    serverName,
    provider,
    clients,
    authority,
    attempts: new Records(store, 'attempt'),
    sealer,
    report,
  })

  function addressesOf(request: Request): Addresses {
    const { origin } = new URL(request.url)
    return { issuer: origin + basePath, resource: origin + resourcePath }
  }

  // Nearly every request has the same Host as the one before, so the URL is not parsed each time.
  let last: { host: string | undefined; resource: string } | undefined
  function verdictOn(principal: Principal | undefined, request: HttpHead): Verdict {
    const host = request.header('host')
    if (!last || last.host !== host) last = { host, resource: new URL(originOf(request)).origin + resourcePath }
    return principal?.claims?.aud === last.resource ? principal : 'invalid'
  }

  return {
    policy: {
      challenge: 'Bearer',
      scopesSupported: options.scopesSupported,
      authorizationServers: (origin) => [origin + basePath],
      routes: loginRoutes({ options, serverName, signIn, clients, authority, addressesOf, report }),
      authenticate: (request) =>
        withCredentials(request, 'bearer', (token) =>
          andThen(callers.find(token), (found) => verdictOn(found, request)),
        ),
      isRevoked: (principal) => grants.hasEnded(principal),
    },
    providerToken: (principal) => sessions.accessTokenOf(principal),
    revoke: (subject) => grants.endAllOf(subject),
  }
}

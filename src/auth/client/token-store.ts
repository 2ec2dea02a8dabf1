import type { JWK } from 'jose'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { ClientCredentials, Registration } from '../client-authentication.ts'
import { sameIssuer } from '../issuer-metadata.ts'
import type { Tokens } from '../token-endpoint.ts'

/** All that is remembered about one MCP server: plain JSON, and secret. */
export interface Authorization extends Tokens {
  issuer: string
  tokenEndpoint: string
  resource: string
  resourceMetadata?: string | undefined
  client: Registration
  requestedScopes: string[]
  dpopKey?: JWK | undefined
  /** Since when refreshing has failed although the issuer answers, in milliseconds since 1970. */
  failingSince?: number | undefined
}

/** Keeps one user's authorizations. */
export interface TokenStore {
  get(key: string): Awaitable<Authorization | undefined>
  /** `undefined` deletes. */
  set(key: string, authorization: Authorization | undefined): Awaitable<void>
  /** Runs `work` while nobody else holds this key. A shared store needs it, or a refresh token may be spent twice. */
  lock?<T>(key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T>
}

export function memoryTokenStore(): TokenStore {
  const saved = new Map<string, Authorization | undefined>()
  return { get: (key) => saved.get(key), set: (key, authorization) => void saved.set(key, authorization) }
}

/**
 * The key of a client's tokens for one MCP server. The first release took a `clientSecret` without an `issuer`, so such
 * a client's tokens may lie under a key that names none. They stay there, provided that they are from its issuer.
 */
export async function keyFor(
  endpoint: URL,
  { clientId, clientSecret, issuer }: ClientCredentials & { issuer?: string | undefined },
  store: TokenStore,
): Promise<string> {
  const withoutIssuer = [endpoint.origin + endpoint.pathname + endpoint.search, clientId].filter(Boolean).join(' ')
  if (!issuer) return withoutIssuer
  const key = `${withoutIssuer} ${issuer}`
  if (!clientSecret || (await store.get(key))) return key
  const earlier = await store.get(withoutIssuer)
  return earlier && sameIssuer(earlier.issuer, issuer) ? withoutIssuer : key
}

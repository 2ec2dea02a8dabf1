import type { JWK } from 'jose'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Registration } from '../client-authentication.ts'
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

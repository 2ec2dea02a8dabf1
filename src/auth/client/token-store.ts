import type { JWK } from 'jose'
import type { Awaitable } from '../../runtime/awaitable.ts'

/** Who the client is at one authorization server. A secret that came from the options is never part of it. */
export interface Registration {
  clientId: string
  authMethod: string
  /** From here on, what dynamic registration gave. */
  clientSecret?: string
  secretExpiresAt?: number
  /** Absent when the registration should not be used for another sign-in. */
  redirectUri?: string
  /** All that it may ask for, if that is limited. */
  scopes?: string[]
}

export interface Tokens {
  accessToken: string
  scheme: 'Bearer' | 'DPoP'
  refreshToken?: string
  /** A little before the access token expires, in milliseconds since 1970. */
  renewAt?: number
  grantedScopes: string[]
}

/** All that is remembered about one MCP server: plain JSON, and secret. */
export interface Authorization extends Tokens {
  issuer: string
  tokenEndpoint: string
  resource: string
  resourceMetadata?: string
  client: Registration
  requestedScopes: string[]
  dpopKey?: JWK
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

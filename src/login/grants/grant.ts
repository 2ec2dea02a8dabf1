// A grant is one person's permission for one client. These functions say how its tokens come and go.
import type { Identity } from '../providers/provider.ts'
import { hashOf, randomText } from '../secrets.ts'

export interface Grant {
  clientId: string
  /** The one server at which its tokens are good. */
  resource: string
  identity: Identity
  /** What the person consented to. Absent if the client named no scopes, and so gets all that are allowed. */
  requestedScopes?: string[] | undefined
  /** What `allow` said last. */
  allowed: { scopes: string[]; claims: Record<string, unknown> }
  /** Encrypted. */
  providerTokens: string
  code: { hash: string; challenge: string; redirectUri: string; isUsed: boolean }
  accessTokens: { hash: string; expiresAt: number; scopes: string[] }[]
  /** `spent` was presented last. It works until one of those that were issued for it is presented. */
  refreshTokens: { spent?: string | undefined; issued: string[] }
  /** When the grant ends unless it is refreshed, in milliseconds since 1970. */
  expiresAt: number
}

export type TokenKind = 'code' | 'access' | 'refresh'

/** A token, and the hash under which its grant knows it. */
export interface Token {
  text: string
  kind: TokenKind
  grantId: string
  hash: string
}

/** Several processes of one host may each refresh the same grant. This many of their tokens stay good. */
const TOKENS_AT_ONCE = 10
/** The prefix tells the kinds apart, and lets a secret scanner know them. */
const TOKEN = /^pipit_(code|access|refresh)_([\w-]{22})[\w-]{43}$/

export async function newToken(kind: TokenKind, grantId: string): Promise<Token> {
  const text = `pipit_${kind}_${grantId}${randomText()}`
  return { text, kind, grantId, hash: await hashOf(text) }
}

export async function readToken(text: string): Promise<Token | undefined> {
  const [, kind, grantId] = TOKEN.exec(text) ?? []
  return grantId ? { text, kind: kind as TokenKind, grantId, hash: await hashOf(text) } : undefined
}

export function acceptsRefresh({ refreshTokens }: Grant, { hash }: Token): boolean {
  return refreshTokens.spent === hash || refreshTokens.issued.includes(hash)
}

export function withAccessToken(grant: Grant, entry: Grant['accessTokens'][number]): Grant {
  const unexpired = grant.accessTokens.filter(({ expiresAt }) => expiresAt > Date.now())
  return { ...grant, accessTokens: [...unexpired, entry].slice(-TOKENS_AT_ONCE) }
}

/** `presented` is the refresh token that `next` succeeds, if there is one. */
export function withRefreshToken(grant: Grant, next: Token, presented: Token | undefined): Grant {
  const { spent, issued } = grant.refreshTokens
  const siblings = spent === presented?.hash ? issued : []
  return {
    ...grant,
    refreshTokens: { spent: presented?.hash, issued: [...siblings, next.hash].slice(-TOKENS_AT_ONCE) },
  }
}

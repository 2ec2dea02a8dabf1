import { TokenCache } from '../../auth/server/token-cache.ts'
import { writeJson } from '../../protocol/json.ts'
import type { Principal } from '../../protocol/principal.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Sealer } from '../secrets.ts'
import { type Grant, readToken } from './grant.ts'
import { type GrantStore, TRUST_MS } from './grant-store.ts'

/** Tells whose an access token is. It never asks the provider. */
export class Callers {
  readonly #grants: Pick<GrantStore, 'get'>
  readonly #sealer: Sealer
  readonly #cache = new TokenCache()
  readonly #reading = new Map<string, Promise<Principal | undefined>>()

  constructor(grants: Pick<GrantStore, 'get'>, sealer: Sealer) {
    this.#grants = grants
    this.#sealer = sealer
  }

  /** `claims.aud` is the resource that the token is for. */
  find(text: string): Awaitable<Principal | undefined> {
    const known = this.#cache.get(text) ?? this.#reading.get(text)
    if (known) return known
    const reading = this.#read(text).finally(() => this.#reading.delete(text))
    this.#reading.set(text, reading)
    return reading
  }

  async #read(text: string): Promise<Principal | undefined> {
    const trustedUntil = performance.now() + TRUST_MS
    const token = await readToken(text)
    const grant = token?.kind === 'access' ? await this.#grants.get(token.grantId) : undefined
    const entry = grant?.accessTokens.find(({ hash, expiresAt }) => hash === token?.hash && expiresAt > Date.now())
    if (!token || !grant || !entry || !(await this.#sealer.knows(grant.providerTokens))) return undefined
    const principal = principalOf(token.grantId, grant, entry)
    this.#cache.set(text, principal, trustedUntil - performance.now(), writeJson(principal).length)
    return principal
  }
}

function principalOf(id: string, grant: Grant, { scopes, expiresAt }: Grant['accessTokens'][number]): Principal {
  const { subject, issuer, email, name, username } = grant.identity
  return {
    subject,
    issuer,
    // What `allow` took away at a refresh is gone from the earlier tokens too.
    scopes: scopes.filter((scope) => grant.allowed.scopes.includes(scope)),
    expiresAt,
    claims: {
      ...(email && { email }),
      ...(name && { name }),
      ...(username && { username }),
      ...structuredClone(grant.allowed.claims),
      aud: grant.resource,
      client_id: grant.clientId,
      grant_id: id,
    },
  }
}

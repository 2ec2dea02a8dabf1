import { OAuthError } from '../../auth/oauth-error.ts'
import type { Principal } from '../../protocol/principal.ts'
import { pause } from '../../runtime/timers.ts'
import type { SessionStore } from '../../state/session-store.ts'
import { endsGrant, type Identity, type LoginProvider, type ProviderTokens } from '../providers/provider.ts'
import { isRecordId, Records } from '../records.ts'
import type { Sealer } from '../secrets.ts'
import type { Grant } from './grant.ts'
import type { GrantStore } from './grant-store.ts'

/** After this long, a worker that took the lock is presumed dead. */
const LOCK_MS = 60_000
/** How long a request waits for another worker's refresh. */
const WAIT_MS = 15_000
const POLL_MS = 50
/** A provider's refresh token may work only once, so its successor is worth this many tries to store, a second apart. */
const SAVE_ATTEMPTS = 30

/** The grant is gone, or the provider has withdrawn it. Only a new sign-in helps. */
export class GrantEnded extends Error {}

/** Each grant's tokens at the provider: encrypted in the store, and refreshed by one worker at a time. */
export class ProviderSessions {
  readonly #provider: LoginProvider
  readonly #sealer: Sealer
  readonly #grants: GrantStore
  readonly #locks: Records<true>
  readonly #refreshing = new Map<string, Promise<ProviderTokens>>()

  constructor(store: SessionStore, grants: GrantStore, provider: LoginProvider, sealer: Sealer) {
    this.#provider = provider
    this.#sealer = sealer
    this.#grants = grants
    this.#locks = new Records(store, 'lock')
  }

  seal(id: string, tokens: ProviderTokens): Promise<string> {
    return this.#sealer.seal(`grant ${id}`, tokens)
  }

  /** An access token that is good now, if the principal has a grant. The provider is asked only for one that is due. */
  async accessTokenOf({ subject, issuer, claims }: Principal): Promise<string | undefined> {
    const id = claims?.grant_id
    if (!isRecordId(id)) return undefined
    const grant = await this.#grants.get(id)
    // Another policy's principal may have any claims.
    if (grant?.identity.subject !== subject || grant.identity.issuer !== issuer) return undefined
    try {
      const tokens = await this.#open(id, grant)
      return (isDue(tokens) ? await this.#ending(id, grant, this.#refresh(id, grant)) : tokens).accessToken
    } catch (error) {
      if (error instanceof GrantEnded) return undefined
      throw error
    }
  }

  /** Asks the provider whether the person is still signed in, and who they are now. */
  async confirm(id: string, grant: Grant): Promise<{ identity: Identity; accessToken: string }> {
    const tokens = await this.#ending(id, grant, this.#refresh(id, grant))
    const identity = await this.#ending(id, grant, this.#provider.identify(tokens))
    if (identity.subject !== grant.identity.subject || identity.issuer !== grant.identity.issuer) {
      await this.#grants.end(grant.identity.subject, id)
      throw new GrantEnded()
    }
    return { identity, accessToken: tokens.accessToken }
  }

  /** Gives the provider's answer. If that is that the person is no longer signed in there, it ends the grant. */
  async #ending<T>(id: string, grant: Grant, asking: Promise<T>): Promise<T> {
    try {
      return await asking
    } catch (error) {
      if (!endsGrant(error)) throw error
      await this.#grants.end(grant.identity.subject, id)
      throw new GrantEnded()
    }
  }

  #refresh(id: string, seen: Grant): Promise<ProviderTokens> {
    const refreshing =
      this.#refreshing.get(id) ?? this.#refreshAlone(id, seen).finally(() => this.#refreshing.delete(id))
    this.#refreshing.set(id, refreshing)
    return refreshing
  }

  async #refreshAlone(id: string, seen: Grant): Promise<ProviderTokens> {
    for (let waited = 0; !(await this.#locks.create(id, true, LOCK_MS, { standing: 'live' })); waited += POLL_MS) {
      if (waited >= WAIT_MS) throw new Error("Another worker's refresh at the provider has not finished.")
      await pause(POLL_MS)
    }
    try {
      const grant = await this.#grants.get(id)
      const tokens = await this.#open(id, grant)
      // Another worker has refreshed them meanwhile.
      if (grant?.providerTokens !== seen.providerTokens) return tokens
      if (!tokens.refreshToken && isDue(tokens))
        throw new OAuthError('invalid_token', "The provider's token has expired.")
      const current = tokens.refreshToken
        ? { ...tokens, ...(await this.#provider.refresh(tokens.refreshToken)) }
        : tokens
      // Saved even if unchanged, which moves them to the newest secret.
      await this.#save(id, current)
      return current
    } finally {
      // The store has reported its failure, and the lock expires by itself.
      await this.#locks.delete(id).catch(() => {})
    }
  }

  async #save(id: string, tokens: ProviderTokens): Promise<void> {
    const providerTokens = await this.seal(id, tokens)
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#grants.update(id, (grant) => ({ ...grant, providerTokens }))
        return
      } catch (error) {
        if (attempt === SAVE_ATTEMPTS) throw error
        await pause(1000)
      }
    }
  }

  async #open(id: string, grant: Grant | undefined): Promise<ProviderTokens> {
    const tokens = grant && (await this.#sealer.open<ProviderTokens>(`grant ${id}`, grant.providerTokens))
    if (!tokens) throw new GrantEnded()
    return tokens
  }
}

function isDue({ renewAt }: ProviderTokens): boolean {
  return renewAt !== undefined && renewAt <= Date.now()
}

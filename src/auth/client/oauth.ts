import type { AuthRequest, ClientAuth } from '../../client/client-auth.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { dpopProof } from '../dpop.ts'
import { Account, type Settings } from './account.ts'
import { parseChallenge } from './challenge.ts'
import { checkOAuthOptions, type OAuthOptions } from './options.ts'
import { type Authorization, memoryTokenStore } from './token-store.ts'

/** What `oauth` gives, for a client's `auth` option. */
export interface OAuth extends ClientAuth {
  /** Deletes what is stored for this MCP server. The next call to it signs in again. */
  forget(server: string | URL): Promise<void>
}

const MAX_ATTEMPTS = 5

/**
 * Gets, renews and sends OAuth tokens, as each server asks for them. With no options it registers itself and signs
 * the user in with their browser. It may serve several clients and servers; each server gets only its own token.
 *
 * @example
 * const client = new Client('https://notes.example.com/mcp', { auth: oauth({ store: fileTokenStore() }) })
 */
export function oauth(options: OAuthOptions = {}): OAuth {
  checkOAuthOptions(options)
  const settings: Settings = { options, store: options.store ?? memoryTokenStore(), boundIssuer: options.issuer }
  const accounts = new Map<string, Account>()
  const nonces = new Map<string, string>()

  function accountAt(endpoint: URL): Account {
    const account = accounts.get(endpoint.href) ?? new Account(endpoint, settings)
    accounts.set(endpoint.href, account)
    return account
  }

  function present(saved: Authorization | undefined, { url, method }: AuthRequest): Awaitable<Record<string, string>> {
    if (!saved) return {}
    const { scheme, accessToken, dpopKey } = saved
    const authorization = `${scheme} ${accessToken}`
    if (scheme !== 'DPoP' || !dpopKey) return { authorization }
    const proof = dpopProof(dpopKey, { method, url, accessToken, nonce: nonces.get(url.origin) })
    return proof.then((dpop) => ({ authorization, dpop }))
  }

  return {
    headers(request) {
      if (request.url.origin !== request.endpoint.origin) return {}
      return andThen(accountAt(request.endpoint).current(request), (saved) => present(saved, request))
    },

    async challenged(failure) {
      const { url, endpoint, status, attempt } = failure
      const challenge = parseChallenge(failure.header('www-authenticate'))
      if (!challenge || attempt > MAX_ATTEMPTS || url.origin !== endpoint.origin) return false
      const nonce = failure.header('dpop-nonce')
      if (nonce) nonces.set(url.origin, nonce)
      if (challenge.error === 'use_dpop_nonce' && failure.sent.dpop) return Boolean(nonce)
      if (status === 403 && challenge.error !== 'insufficient_scope') return false
      return accountAt(endpoint).recover(failure, challenge)
    },

    forget: (server) => accountAt(new URL(server)).forget(),
  }
}

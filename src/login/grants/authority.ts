import { calculatePKCECodeChallenge } from 'oauth4webapi'
import type { OAuthClient } from '../clients/client.ts'
import type { ClientDirectory } from '../clients/directory.ts'
import { type LoginOptions, lifetimesOf } from '../options.ts'
import type { Identity, ProviderTokens } from '../providers/provider.ts'
import { Refusal } from '../refusal.ts'
import { randomText } from '../secrets.ts'
import { askAllow, grantedScopes } from './allowance.ts'
import {
  acceptsRefresh,
  type Grant,
  newToken,
  readToken,
  type Token,
  withAccessToken,
  withRefreshToken,
} from './grant.ts'
import type { GrantStore } from './grant-store.ts'
import { GrantEnded, type ProviderSessions } from './provider-sessions.ts'

const CODE_MS = 2 * 60_000

/** What a person has consented to. */
export interface Consent {
  client: OAuthClient
  redirectUri: string
  codeChallenge: string
  scopes: string[] | undefined
  resource: string
}

/** Who presents a token, and where. */
export interface Holder {
  clientId: string
  resource: string
}

export interface Issued {
  accessToken: string
  refreshToken: string
  lifetimeMs: number
  scopes: string[]
}

export interface AuthorityParts {
  options: LoginOptions
  grants: GrantStore
  sessions: ProviderSessions
  clients: Pick<ClientDirectory, 'keep' | 'renew'>
}

/** Makes, renews and ends grants. */
export class Authority {
  readonly #parts: AuthorityParts

  constructor(parts: AuthorityParts) {
    this.#parts = parts
  }

  /** Makes a grant for a person who has signed in, if `allow` lets them in, and gives its code. */
  async authorize(
    consent: Consent,
    { identity, tokens }: { identity: Identity; tokens: ProviderTokens },
  ): Promise<string> {
    const { options, grants, sessions, clients } = this.#parts
    const { client, redirectUri, codeChallenge, resource } = consent
    const allowed = await askAllow(options, identity, { providerToken: tokens.accessToken, clientId: client.id })
    if (!allowed) throw new Refusal('access_denied', 'This account is not allowed to use this server.')
    const id = randomText(16)
    const code = await newToken('code', id)
    await clients.keep(client, identity.subject)
    await grants.create(id, {
      clientId: client.id,
      resource,
      identity,
      requestedScopes: consent.scopes,
      allowed,
      providerTokens: await sessions.seal(id, tokens),
      code: { hash: code.hash, challenge: codeChallenge, redirectUri, isUsed: false },
      accessTokens: [],
      refreshTokens: { issued: [] },
      expiresAt: Date.now() + CODE_MS,
    })
    return code.text
  }

  async redeem(
    text: string,
    holder: Holder,
    proof: { codeVerifier: string; redirectUri: string | undefined },
  ): Promise<Issued> {
    const { token, grant } = (await this.#find(text, holder)) ?? {}
    if (!token || grant?.code.hash !== token.hash)
      throw invalidGrant('The code is unknown, has expired, or is for another client.')
    const { challenge, redirectUri, isUsed } = grant.code
    if ((proof.redirectUri ?? redirectUri) !== redirectUri)
      throw invalidGrant('redirect_uri is not the one that the code was sent to.')
    if (
      !/^[\w.~-]{43,128}$/.test(proof.codeVerifier) ||
      (await calculatePKCECodeChallenge(proof.codeVerifier)) !== challenge
    ) {
      throw invalidGrant('code_verifier does not fit the challenge.')
    }
    // Two parties know both the code and its verifier, and the first may have been the thief (OAuth 2.1, 4.1.3).
    if (isUsed) await this.#parts.grants.end(grant.identity.subject, token.grantId)
    return this.#issue(token, undefined, (latest) => {
      if (latest.code.isUsed) throw invalidGrant('The code has been used.')
      return { ...latest, code: { ...latest.code, isUsed: true } }
    })
  }

  /** Asks the provider and `allow` again. If either cannot answer, nothing changes, and the same token works later. */
  async refresh(text: string, holder: Holder, scopes: string[] | undefined): Promise<Issued> {
    const { options, grants, sessions, clients } = this.#parts
    const { token, grant } = (await this.#find(text, holder)) ?? {}
    if (!token || !grant || !acceptsRefresh(grant, token)) throw deadRefreshToken()
    const { identity, accessToken } = await sessions.confirm(token.grantId, grant).catch((error) => {
      if (!(error instanceof GrantEnded)) throw error
      throw invalidGrant(`The sign-in at ${options.provider.name} has ended. Sign in again.`)
    })
    const allowed = await askAllow(options, identity, { providerToken: accessToken, clientId: grant.clientId })
    if (!allowed) {
      await grants.end(identity.subject, token.grantId)
      throw invalidGrant('This account is no longer allowed to use this server.')
    }
    await Promise.all([grants.renewList(identity.subject), clients.renew(grant.clientId)])
    return this.#issue(token, scopes, (latest) => {
      if (!acceptsRefresh(latest, token)) throw deadRefreshToken()
      return { ...latest, identity, allowed }
    })
  }

  /** Either of a grant's tokens ends the whole of it. */
  async revokeToken(text: string, holder: Holder): Promise<void> {
    const { token, grant } = (await this.#find(text, holder)) ?? {}
    if (!token || !grant) return
    if (acceptsRefresh(grant, token) || grant.accessTokens.some(({ hash }) => hash === token.hash))
      await this.#parts.grants.end(grant.identity.subject, token.grantId)
  }

  /** The grant that a token claims to be of, if it is this holder's. The token's hash has not been checked yet. */
  async #find(text: string, { clientId, resource }: Holder): Promise<{ token: Token; grant: Grant } | undefined> {
    const token = await readToken(text)
    const grant = token && (await this.#parts.grants.get(token.grantId))
    return token && grant?.clientId === clientId && grant.resource === resource ? { token, grant } : undefined
  }

  /** Spends the presented token and adds new ones in one write, so that of two workers only one can succeed. */
  async #issue(presented: Token, asked: string[] | undefined, spend: (grant: Grant) => Grant): Promise<Issued> {
    const { options, grants } = this.#parts
    const { accessTokenMs, refreshTokenMs } = lifetimesOf(options)
    const [access, refresh] = await Promise.all([
      newToken('access', presented.grantId),
      newToken('refresh', presented.grantId),
    ])
    const scopesOf = ({ allowed, requestedScopes }: Grant): string[] =>
      grantedScopes(options, allowed.scopes, [requestedScopes, asked])
    const updated = await grants.update(presented.grantId, (latest) => {
      const spent = { ...spend(latest), expiresAt: Date.now() + refreshTokenMs }
      const entry = { hash: access.hash, expiresAt: Date.now() + accessTokenMs, scopes: scopesOf(spent) }
      return withRefreshToken(
        withAccessToken(spent, entry),
        refresh,
        presented.kind === 'refresh' ? presented : undefined,
      )
    })
    if (!updated) throw invalidGrant('The grant has been revoked. Sign in again.')
    return {
      accessToken: access.text,
      refreshToken: refresh.text,
      lifetimeMs: accessTokenMs,
      scopes: scopesOf(updated),
    }
  }
}

function invalidGrant(message: string): Refusal {
  return new Refusal('invalid_grant', message)
}

function deadRefreshToken(): Refusal {
  return invalidGrant('The refresh token is unknown, replaced or revoked, or is for another client. Sign in again.')
}

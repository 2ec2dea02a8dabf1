// OpenID Connect, which `oidc`, `google` and `microsoft` each adjust a little.
import { decodeJwt } from 'jose/jwt/decode'
import { wantsConsentPrompt } from '../../auth/authorization-code.ts'
import type { ClientCredentials } from '../../auth/client-authentication.ts'
import { isEntra } from '../../auth/entra.ts'
import { findIssuerMetadata } from '../../auth/issuer-metadata.ts'
import { requestJson, strings, trustedNetwork } from '../../auth/network.ts'
import { OAuthError } from '../../auth/oauth-error.ts'
import { parseScopes } from '../../auth/scopes.ts'
import { issuerKeys } from '../../auth/server/issuer-keys.ts'
import { verifySigned } from '../../auth/server/signed-token.ts'
import { type Application, redeemCode, refreshTokens, signInPage } from './code-flow.ts'
import {
  DEFAULT_TIMEOUT,
  type Identity,
  type LoginProvider,
  type ProviderOptions,
  type ProviderTokens,
  textOrNothing,
} from './provider.ts'

type Claims = Record<string, unknown>

/** What sets one OpenID provider apart. */
export interface Dialect {
  name: string
  issuer: string
  /** Another `iss` that its ID tokens may have. */
  issuerAlias?: string
  credentials: ClientCredentials & { clientId: string }
  /** Parameters that its sign-in page needs. */
  parameters?: Record<string, string | undefined>
  /** The claim that identifies a person better than `sub` does. */
  subjectClaim?: string
  /** Throws for a person who is not to be let in. */
  admit?(claims: Claims): void
}

/** How long the provider's metadata is kept. */
const METADATA_MS = 3_600_000
/** Claims that describe a token, or that an identity holds only in checked form. */
const NOT_KEPT = /^(aud|azp|exp|iat|nbf|jti|nonce|.{1,2}_hash|aio|rh|uti|email|email_verified)$/

export function openIdProvider(dialect: Dialect, options: Omit<ProviderOptions, 'clientSecret'>): LoginProvider {
  const { issuer, credentials } = dialect
  const network = trustedNetwork(options.fetch, options.timeoutMs ?? DEFAULT_TIMEOUT)
  const keys = issuerKeys({ issuer, fetch: options.fetch })
  let known: { application: Application; until: number } | undefined
  let discovering: Promise<Application> | undefined

  async function discover(): Promise<Application> {
    const server = await findIssuerMetadata(network, issuer, { isNamed: true, wanted: 'userinfo_endpoint' })
    if (!server) throw new OAuthError('bad_metadata', `${issuer} publishes no OpenID configuration. Check \`issuer\`.`)
    known = { application: { ...credentials, network, server }, until: Date.now() + METADATA_MS }
    return known.application
  }

  async function application(): Promise<Application> {
    if (known && Date.now() < known.until) return known.application
    discovering ??= discover().finally(() => {
      discovering = undefined
    })
    return discovering
  }

  function scopesAt({ server }: Application): string[] {
    const usual = ['profile', 'email'].filter((scope) => strings(server.scopes_supported ?? [scope]).includes(scope))
    const isOffline = isEntra(issuer) || strings(server.scopes_supported).includes('offline_access')
    return [...new Set(['openid', ...usual, ...(isOffline ? ['offline_access'] : []), ...parseScopes(options.scopes)])]
  }

  async function verifyIdToken(idToken: string | undefined, nonce?: string): Promise<Claims> {
    const refused = (problem: string) =>
      new OAuthError('bad_response', `The ID token from ${issuer} was refused. ${problem}`)
    if (!idToken) throw refused('There was none.')
    const { issuerAlias } = dialect
    const isAlias = issuerAlias !== undefined && decodeJwt(idToken).iss === issuerAlias
    const signed = await verifySigned(idToken, isAlias ? issuerAlias : issuer, keys)
    if ('reason' in signed) throw refused(signed.message)
    const { claims } = signed
    const audience = [claims.aud].flat()
    const party = claims.azp ?? (audience.length === 1 ? audience[0] : undefined)
    if (!audience.includes(credentials.clientId) || party !== credentials.clientId)
      throw refused('It is for another client.')
    if (nonce !== undefined && claims.nonce !== nonce) throw refused('It is from another sign-in.')
    dialect.admit?.(claims)
    return isAlias ? { ...claims, iss: issuer } : claims
  }

  /** `'refused'` is no verdict on the person: an access token that is for another API gets it too. */
  async function userInfo({ accessToken }: ProviderTokens, sub: unknown): Promise<Claims | 'refused' | undefined> {
    const location = (await application()).server.userinfo_endpoint
    // Entra ID's says less than its ID token.
    if (!location || isEntra(issuer)) return undefined
    const url = network.vet(location, 'The userinfo endpoint')
    const { status, body } = await requestJson(network, url, { headers: { authorization: `Bearer ${accessToken}` } }, [
      accessToken,
    ])
    if ([400, 401, 403].includes(status)) return 'refused'
    if (status !== 200) throw new OAuthError('unreachable', `${url.href} answered with HTTP ${status}.`)
    if (body && body.sub !== sub) throw new OAuthError('bad_response', `${url.href} described another person.`)
    return body
  }

  /** Where the two sources differ, the first is believed. */
  function identityOf(first: Claims, second: Claims | 'refused' | undefined): Identity {
    const other = typeof second === 'object' ? second : {}
    const claims = { ...other, ...first }
    return {
      subject: textOrNothing(claims[dialect.subjectClaim ?? 'sub']) ?? String(claims.sub),
      issuer: String(claims.iss),
      email: vouchedEmail(first) ?? vouchedEmail(other),
      name: textOrNothing(claims.name),
      username: textOrNothing(claims.preferred_username),
      claims: Object.fromEntries(Object.entries(claims).filter(([name]) => !NOT_KEPT.test(name))),
    }
  }

  /** Anybody who administers an Entra ID tenant can give a user any address. `xms_edov` says that its domain is theirs. */
  function vouchedEmail(claims: Claims): string | undefined {
    const flag = isEntra(issuer) ? claims.xms_edov : claims.email_verified
    return /^(true|1)$/i.test(String(flag)) ? textOrNothing(claims.email) : undefined
  }

  return {
    name: dialect.name,

    async signInPage(attempt) {
      const ours = await application()
      const scopes = scopesAt(ours)
      return signInPage(ours, attempt, {
        prompt: wantsConsentPrompt(ours.server, scopes) ? 'consent' : undefined,
        ...dialect.parameters,
        ...options.authorizationParameters,
        scope: scopes.join(' '),
        nonce: attempt.nonce,
      })
    },

    async redeem(callback, attempt) {
      const { idToken, ...tokens } = await redeemCode(await application(), callback, attempt)
      const claims = await verifyIdToken(idToken, attempt.nonce)
      return {
        tokens: { ...tokens, firstClaims: claims },
        identity: identityOf(claims, await userInfo(tokens, claims.sub)),
      }
    },

    async refresh(refreshToken) {
      const ours = await application()
      return refreshTokens(ours, refreshToken, isEntra(issuer) ? scopesAt(ours).join(' ') : undefined)
    },

    async identify(tokens) {
      const { idToken, refreshToken, firstClaims = {} } = tokens
      const claims = idToken ? await verifyIdToken(idToken) : undefined
      const info = await userInfo(tokens, firstClaims.sub)
      if (info === 'refused' && !refreshToken)
        throw new OAuthError('invalid_token', `${issuer} no longer accepts the token.`)
      if (claims || typeof info !== 'object') return identityOf(claims ?? firstClaims, info)
      // With no new ID token, userinfo is the more recent. An address there is vouched for only by its own flag.
      const earlier = info.email === undefined ? firstClaims : { ...firstClaims, email: undefined }
      return identityOf({ ...info, iss: firstClaims.iss }, earlier)
    },
  }
}

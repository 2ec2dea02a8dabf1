// An issuer signs ID tokens, logout tokens and grants with the same keys. These checks tell an access token from them.
import { quote } from '../../protocol/errors.ts'
import { isEntra } from '../entra.ts'
import { strings } from '../network.ts'
import type { SignedToken, TokenRefusal } from './signed-token.ts'

const ACCESS_TYPE = /^(application\/)?([\w-]+-)?at\+jwt$/i
const GENERIC_TYPE = /^(application\/)?(jwt|jws|jose)$/i
/** Where Cognito, Keycloak, ForgeRock, Salesforce and others say what kind of token it is. */
const KIND_CLAIMS = ['token_use', 'typ', 'type', 'token_type', 'tokenName']
const ACCESS_KIND = /^(bearer|access([_-]?token)?)$/i
const OTHER_KIND = /^(id|identity|refresh|offline|logout)([_-]?token)?$/i
/** Claims of ID tokens, and of security events such as a logout. */
const FOREIGN_CLAIMS = ['at_hash', 'c_hash', 's_hash', 'events']

export function wrongKind(token: SignedToken): TokenRefusal | undefined {
  // A token with `cnf` is good only with proof of its key, which a bearer does not give.
  if (token.claims.cnf !== undefined) return { reason: 'kind', message: 'It is bound to a key (`cnf`).' }
  const sign = signOfOtherKind(token)
  return sign ? { reason: 'kind', message: `It is not an access token: ${sign}.` } : undefined
}

export function wrongAudience({ claims }: SignedToken, audience: readonly string[]): TokenRefusal | undefined {
  // Cognito's access tokens name the app client in place of an audience, unless a resource was asked for.
  const claim = claims.aud === undefined && claims.token_use === 'access' ? 'client_id' : 'aud'
  const found = strings([claims[claim]].flat())
  // URL parsers add a slash to a bare origin, and clients ask for either form.
  const normal = (value: string): string => value.replace(/^(https?:\/\/[^/]+)\/$/, '$1')
  if (found.some((value) => audience.some((wanted) => normal(wanted) === normal(value)))) return undefined
  return {
    reason: 'audience',
    message: `Its \`${claim}\` is ${quote(claims[claim])}, not ${audience.map(quote).join(' or ')}.`,
  }
}

function signOfOtherKind({ header: { typ }, claims }: SignedToken): string | undefined {
  const isTyped = ACCESS_TYPE.test(String(typ))
  if (typ !== undefined && !isTyped && !GENERIC_TYPE.test(typ)) return `its header's \`typ\` is ${quote(typ)}`
  const says = (kind: RegExp) => (name: string) => typeof claims[name] === 'string' && kind.test(claims[name])
  const isWrongUse = claims.token_use !== undefined && claims.token_use !== 'access'
  const label = isWrongUse ? 'token_use' : KIND_CLAIMS.find(says(OTHER_KIND))
  if (label) return `its \`${label}\` is ${quote(claims[label])}`
  if (isTyped || KIND_CLAIMS.some(says(ACCESS_KIND))) return undefined
  const foreign = FOREIGN_CLAIMS.find((name) => claims[name] != null)
  if (foreign) return `it has \`${foreign}\``
  // Some issuers copy `nonce` into access tokens, but those have scopes.
  if (claims.scope !== undefined || claims.scp !== undefined) return undefined
  if (claims.nonce !== undefined) return 'it has a `nonce` and no scopes'
  // Entra ID gives an application's ID tokens the same `aud` as its access tokens.
  const namesNoClient = claims.azp === undefined && claims.appid === undefined
  const isFromEntra = claims.tid !== undefined && (claims.ver !== undefined || isEntra(claims.iss))
  return isFromEntra && namesNoClient ? 'it has neither `scp` nor `azp`' : undefined
}

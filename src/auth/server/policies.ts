import type { HttpHead } from '../../http/adapter.ts'
import { ANONYMOUS, type AuthPolicy, type Verdict } from '../../http/auth-policy.ts'
import type { Principal } from '../../protocol/principal.ts'
import { type Awaitable, adopt, andThen, attempt } from '../../runtime/awaitable.ts'
import { fromBase64 } from '../../runtime/bytes.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { redactError } from '../../runtime/redact.ts'
import { covers, parseScopes, type ScopeHierarchy, withImplied } from '../scopes.ts'
import { Guesses } from './guesses.ts'

/** What `verify` makes of credentials: whose they are, or `undefined` if they are no good. */
export type Verified = (Omit<Principal, 'scopes'> & { scopes?: readonly string[] | undefined }) | undefined

export interface ScopeOptions {
  /** A caller who holds a scope is given those that it implies as well. */
  scopeHierarchy?: ScopeHierarchy | undefined
}

export interface TokenOptions extends ScopeOptions {
  /** What clients should ask for when they first sign in. It enforces nothing: an item's `scopes` do that. */
  scopesSupported?: readonly string[] | undefined
}

/** The options of `bearer`. */
export interface BearerOptions extends TokenOptions {
  /** Must check that the token is meant for this server. Throwing means that it could not be checked (503). */
  verify(token: string): Verified | PromiseLike<Verified>
  /** The authorization server at which clients can get a token, if there is one. */
  issuer?: string | undefined
}

/** The options of `basic`. */
export interface BasicOptions extends ScopeOptions {
  verify(username: string, password: string): Verified | PromiseLike<Verified>
}

const BASIC_OPTIONS: OptionNames<BasicOptions> = { verify: true, scopeHierarchy: true }
const BEARER_OPTIONS: OptionNames<BearerOptions> = { ...BASIC_OPTIONS, issuer: true, scopesSupported: true }

/** As milliseconds this is in 1973; as seconds, past the year 5000. */
const IMPLAUSIBLY_EARLY = 1e11
const decoder = new TextDecoder()

/** Accepts `Authorization: Bearer` tokens that your function recognises: API keys, or opaque OAuth tokens. */
export function bearer(options: BearerOptions): AuthPolicy {
  checkOptions('bearer()', options, BEARER_OPTIONS)
  requireVerify('bearer', options)
  const { issuer, scopesSupported } = options
  const admissions = new Admissions()
  const check = (token: string): Awaitable<Verdict> =>
    admissions.admit(() => andThen(adopt(options.verify(token)), (verified) => verdictOf(verified, options)))
  return {
    challenge: 'Bearer',
    authorizationServers: issuer ? [issuer] : [],
    scopesSupported,
    authenticate: (request) => withCredentials(request, 'bearer', check),
    isRevoked: (principal) => admissions.isRevoked(principal),
  }
}

/** Accepts a user name and password (RFC 7617). An address that has guessed wrong too often is slowed down. */
export function basic(options: BasicOptions): AuthPolicy {
  checkOptions('basic()', options, BASIC_OPTIONS)
  requireVerify('basic', options)
  const admissions = new Admissions()
  const guesses = new Guesses()

  function verify(username: string, password: string): Awaitable<Verdict> {
    const verified = attempt(
      () => adopt(options.verify(username, password)),
      (error) => {
        // Some services put an API key in the name's place.
        throw redactError(error, [username, password])
      },
    )
    return andThen(verified, (found) => verdictOf(found, options))
  }

  function check(encoded: string, address = ''): Awaitable<Verdict> {
    const pair = basicPair(encoded)
    if (!pair) return 'malformed'
    return guesses.attempt(address, ...pair, () => admissions.admit(() => verify(...pair)))
  }

  const policyFor = (addressOf: (request: HttpHead) => string | undefined): AuthPolicy => ({
    challenge: 'Basic realm="mcp", charset="UTF-8"',
    authenticate: (request) => withCredentials(request, 'basic', (encoded) => check(encoded, addressOf(request))),
    isRevoked: (principal) => admissions.isRevoked(principal),
  })
  return { ...policyFor((request) => request.remoteAddress), setup: (host) => policyFor(host.addressOf) }
}

/** The name and password of a `Basic` header, or `undefined` if it cannot be read. */
export function basicPair(encoded: string): [username: string, password: string] | undefined {
  try {
    const pair = decoder.decode(fromBase64(encoded))
    const colon = pair.indexOf(':')
    return colon < 0 ? undefined : [pair.slice(0, colon), pair.slice(colon + 1)]
  } catch {
    return undefined
  }
}

/** Remembers the check that admitted each principal that is still in use, so that it can be made again. */
class Admissions {
  readonly #checks = new WeakMap<Principal, () => Awaitable<Verdict>>()

  admit(check: () => Awaitable<Verdict>): Awaitable<Verdict> {
    return andThen(check(), (verdict) => {
      if (typeof verdict === 'object') this.#checks.set(verdict, check)
      return verdict
    })
  }

  /** Credentials that have lost a scope count as revoked too. */
  async isRevoked(principal: Principal): Promise<boolean> {
    const check = this.#checks.get(principal)
    if (!check) return false
    const verdict = await check()
    return typeof verdict !== 'object' || !covers(verdict.scopes, principal.scopes)
  }
}

/** Lets in callers who bring no credentials, with no principal. Wrong credentials are still refused. */
export function anonymous(): AuthPolicy {
  return { authenticate: (request) => (request.header('authorization') ? undefined : ANONYMOUS) }
}

/** Hands on what follows the scheme in `Authorization`, if the scheme is this one. */
export function withCredentials(
  request: HttpHead,
  scheme: string,
  check: (credentials: string) => Awaitable<Verdict>,
): Awaitable<Verdict> {
  const header = request.header('authorization') ?? ''
  const named = header.slice(0, scheme.length + 1).trimEnd()
  if (named.toLowerCase() !== scheme) return undefined
  const credentials = header.slice(scheme.length).trim()
  // Repeated headers arrive joined like this.
  if (credentials.includes(', ')) return 'malformed'
  return credentials === '' || credentials.includes(' ') ? 'invalid' : check(credentials)
}

export function verdictOf(
  verified: Verified,
  options: ScopeOptions & { issuer?: string | undefined },
): Principal | 'invalid' {
  if (!verified) return 'invalid'
  const { expiresAt } = verified
  if (expiresAt !== undefined && expiresAt > 1e9 && expiresAt < IMPLAUSIBLY_EARLY) {
    throw new TypeError('`verify` gave `expiresAt` in seconds. It takes milliseconds: multiply by 1000.')
  }
  const scopes = parseScopes(verified.scopes)
  return {
    ...verified,
    ...(options.issuer && { issuer: verified.issuer ?? options.issuer }),
    scopes: options.scopeHierarchy ? withImplied(scopes, options.scopeHierarchy) : scopes,
  }
}

function requireVerify(policy: string, options: { verify: unknown }): void {
  if (typeof options?.verify !== 'function') {
    throw new TypeError(`${policy}() needs \`verify\`: a function that returns { subject, scopes }, or undefined.`)
  }
}

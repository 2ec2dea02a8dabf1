import type { ScopeHierarchy } from '../auth/scopes.ts'
import type { PublicFetchOptions } from '../network/public-fetch.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { redirectProblem } from './clients/redirects.ts'
import type { Identity, LoginProvider } from './providers/provider.ts'

/** What a person may do. */
export interface Allowance {
  /** The most that a client can get for them. */
  scopes?: readonly string[] | undefined
  /** JSON values that are added to `principal.claims`, such as their tenant. */
  claims?: Readonly<Record<string, unknown>> | undefined
}

/** What `allow` is told beside the identity. */
export interface AllowContext {
  /** The person's access token at the provider, with which to ask it more, such as for their teams. */
  providerToken: string
  /** The client that wants to act for them. */
  clientId: string
}

/** A client that you register yourself. */
export interface StaticClient {
  clientId: string
  /** Left out for a client that cannot keep one. */
  clientSecret?: string | undefined
  /** Shown on the consent page. Default: its id. */
  name?: string | undefined
  redirectUris: readonly string[]
}

/** The options of `login`. */
export interface LoginOptions {
  /** Where people sign in: `github()`, `google()`, `microsoft()` or `oidc()`. */
  provider: LoginProvider
  /**
   * At least 32 random characters, the same on every worker. It encrypts the provider's tokens. To change it, give a
   * list with the new one first.
   */
  secret: string | undefined | readonly (string | undefined)[]
  /** Decides who gets in: `undefined` turns the person away. It is asked at sign-in, and again at each refresh. */
  allow(identity: Identity, context: AllowContext): Awaitable<Allowance | boolean | null | undefined>
  /** What clients should ask for when they first sign in. Without it, they get all that `allow` gives. */
  scopesSupported?: readonly string[] | undefined
  /** A caller who holds a scope is given those that it implies as well. */
  scopeHierarchy?: ScopeHierarchy | undefined
  clients?: readonly StaticClient[] | undefined
  /** `false` stops clients from registering themselves (RFC 7591). */
  dynamicRegistration?: boolean | undefined
  /** How client ID metadata documents are fetched. `false` turns such clients away. */
  clientDocuments?: PublicFetchOptions | false | undefined
  /** How long an access token lasts, and so how often `allow` is asked. Default: an hour. */
  accessTokenMs?: number | undefined
  /** How long a sign-in lasts without a refresh. Default: 30 days. */
  refreshTokenMs?: number | undefined
  /** A path, such as `/crm`, that goes before the login's own. It keeps two logins on one origin apart. */
  basePath?: string | undefined
}

const OPTIONS: OptionNames<LoginOptions> = {
  provider: true,
  secret: true,
  allow: true,
  scopesSupported: true,
  scopeHierarchy: true,
  clients: true,
  dynamicRegistration: true,
  clientDocuments: true,
  accessTokenMs: true,
  refreshTokenMs: true,
  basePath: true,
}
const CLIENT_OPTIONS: OptionNames<StaticClient> = { clientId: true, clientSecret: true, name: true, redirectUris: true }

export function lifetimesOf({ accessTokenMs = 3_600_000, refreshTokenMs = 30 * 86_400_000 }: LoginOptions): {
  accessTokenMs: number
  refreshTokenMs: number
} {
  return { accessTokenMs: Math.min(accessTokenMs, refreshTokenMs), refreshTokenMs }
}

export function checkLoginOptions(options: LoginOptions): void {
  checkOptions('login()', options, OPTIONS)
  if (typeof options?.provider?.redeem !== 'function')
    refuse('`provider` takes github(), google(), microsoft() or oidc().')
  if (typeof options.allow !== 'function') {
    refuse(
      '`allow` is required, since anybody can have an account at a provider. Return { scopes } for those to let in.',
    )
  }
  for (const name of ['accessTokenMs', 'refreshTokenMs'] as const) {
    const ms = options[name]
    if (ms !== undefined && !(Number.isSafeInteger(ms) && ms >= 1000))
      refuse(`\`${name}\` takes milliseconds, from 1000.`)
  }
  if (!/^(\/[\w~-][\w.~-]*)*$/.test(options.basePath ?? ''))
    refuse('`basePath` takes a path such as "/crm", with no slash at its end.')
  const ids = new Set<string>()
  for (const client of options.clients ?? []) {
    checkOptions('login(): clients', client, CLIENT_OPTIONS)
    const { clientId, clientSecret, redirectUris } = client
    if (typeof clientId !== 'string' || !clientId || ids.has(clientId))
      refuse('each of `clients` needs a `clientId` of its own.')
    if (clientSecret === '') refuse(`the \`clientSecret\` of ${clientId} is empty.`)
    if (!Array.isArray(redirectUris) || redirectUris.length === 0)
      refuse(`${clientId} needs a list of \`redirectUris\`.`)
    for (const problem of redirectUris.map(redirectProblem)) if (problem) refuse(problem)
    ids.add(clientId)
  }
}

function refuse(problem: string): never {
  throw new TypeError(`login(): ${problem}`)
}

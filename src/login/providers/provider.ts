import { OAuthError } from '../../auth/oauth-error.ts'
import type { OptionNames } from '../../runtime/options.ts'

/** Who signed in, as the provider tells it. */
export interface Identity {
  /** The provider's id for the person. It never changes and is never given to another: decide by this. */
  readonly subject: string
  /** The provider. At Microsoft it names the person's tenant too. */
  readonly issuer: string
  /** Present only if the provider vouches that the address is theirs. */
  readonly email?: string | undefined
  /** For display. People choose it themselves. */
  readonly name?: string | undefined
  /** For display. It can change, and pass to somebody else. */
  readonly username?: string | undefined
  /** Whatever else the provider said, such as `groups`, Google's `hd` or Microsoft's `tid`. */
  readonly claims: Readonly<Record<string, unknown>>
}

/** One visit to the provider's sign-in page. */
export interface Attempt {
  redirectUri: string
  state: string
  nonce: string
  codeVerifier: string
}

export interface ProviderTokens {
  accessToken: string
  refreshToken?: string | undefined
  /** A little before the access token expires, in milliseconds since 1970. */
  renewAt?: number | undefined
  /** The ID token that came with the last refresh. */
  idToken?: string | undefined
  /** What the ID token said at the sign-in, for a provider that sends no other. */
  firstClaims?: Record<string, unknown> | undefined
}

/** Where people sign in. Made by `github`, `google`, `microsoft` or `oidc`. */
export interface LoginProvider {
  /** Shown on the consent page. */
  readonly name: string
  signInPage(attempt: Attempt): Promise<URL>
  /** Takes the URL that the browser came back to. */
  redeem(callback: URL, attempt: Attempt): Promise<{ tokens: ProviderTokens; identity: Identity }>
  refresh(refreshToken: string): Promise<ProviderTokens>
  /** Who the person is now. Rejects with an error that `endsGrant` if the provider no longer knows them. */
  identify(tokens: ProviderTokens): Promise<Identity>
}

/** What every provider takes. Credentials may be `undefined` so that they can come from the environment; that throws. */
export interface ProviderOptions {
  clientId: string | undefined
  clientSecret: string | undefined
  /** The provider's scopes that your handlers need, beyond those that identify the person. */
  scopes?: readonly string[] | undefined
  /** Further parameters of the provider's sign-in page, such as `prompt` or `audience`. An empty one is left out. */
  authorizationParameters?: Readonly<Record<string, string>> | undefined
  /** Used to reach the provider. */
  fetch?: typeof fetch | undefined
  /** Milliseconds that the provider has for each answer. Default: ten seconds. */
  timeoutMs?: number | undefined
}

export const PROVIDER_OPTIONS: OptionNames<ProviderOptions> = {
  clientId: true,
  clientSecret: true,
  scopes: true,
  authorizationParameters: true,
  fetch: true,
  timeoutMs: true,
}

export const DEFAULT_TIMEOUT = 10_000

/** The codes that are about the person. Any other may be our own fault, such as an expired secret, and signs nobody out. */
const ABOUT_THE_PERSON =
  /^(invalid_grant|invalid_token|bad_refresh_token|access_denied|(interaction|login|consent)_required)$/

export function endsGrant(error: unknown): error is OAuthError {
  return error instanceof OAuthError && ABOUT_THE_PERSON.test(error.code)
}

/** Trimmed, because one that is read from a file ends in a newline. */
export function required(where: string, name: string, value: unknown): string {
  if (typeof value === 'string' && value.trim() !== '') return value.trim()
  throw new TypeError(
    `${where} needs \`${name}\`, as a non-empty string. If it comes from the environment, is that set?`,
  )
}

export function textOrNothing(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined
}

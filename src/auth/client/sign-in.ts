import {
  AuthorizationResponseError,
  type AuthorizationServer,
  calculatePKCECodeChallenge,
  generateRandomCodeVerifier,
  generateRandomState,
  validateAuthResponse,
} from 'oauth4webapi'
import { quote } from '../../protocol/errors.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import { listenForCallback } from '../local/callback-listener.ts'
import { type Network, strings } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import { abortable } from './abortable.ts'
import type { Discovered } from './discovery.ts'
import type { OAuthOptions } from './options.ts'
import { configuredClient, register, stillFits } from './registration.ts'
import type { Registration } from './token-store.ts'

/** A token request that is ready to be sent. */
export interface Granted {
  client: Registration
  parameters: Record<string, string>
}

export interface SignInRequest {
  network: Network
  discovered: Discovered
  scopes: readonly string[]
  /** A dynamic registration from before, at the same issuer. */
  registered: Registration | undefined
}

/** The authorization code flow with PKCE, as far as the code. */
export async function signIn(options: OAuthOptions, request: SignInRequest): Promise<Granted> {
  const { network, discovered, registered } = request
  const { server, resource } = discovered
  const url = network.vet(server.authorization_endpoint, 'The authorization endpoint')
  if (!strings(server.code_challenge_methods_supported).includes('S256')) {
    throw new OAuthError(
      'bad_metadata',
      `${server.issuer} does not list S256 in \`code_challenge_methods_supported\`. Without PKCE, signing in is not safe.`,
    )
  }
  // Alone, it would displace the scopes that the server gives by default.
  const offline = request.scopes.length > 0 && strings(server.scopes_supported).includes('offline_access')
  const scopes = [...new Set([...request.scopes, ...(offline ? ['offline_access'] : [])])]

  const { authorize } = options
  const browser = authorize
    ? { redirectUri: options.redirectUri as string, authorize, close() {} }
    : await listenForCallback(options, registered?.redirectUri)
  try {
    const { redirectUri } = browser
    const client =
      configuredClient(server, options) ??
      (registered && stillFits(registered, redirectUri, scopes)
        ? registered
        : await register(network, discovered, options, redirectUri, scopes))
    const [state, verifier] = [generateRandomState(), generateRandomCodeVerifier()]
    const query = {
      response_type: 'code',
      client_id: client.clientId,
      redirect_uri: redirectUri,
      state,
      code_challenge: await calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
      resource,
      scope: scopes.join(' '),
      // OpenID Connect ignores offline_access without it.
      prompt: scopes.includes('offline_access') ? 'consent' : '',
    }
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value)

    const callback = await withinTime(options, network.signal, async (signal) => browser.authorize(url, { signal }))
    const code = codeOf(server, client, callback, state)
    const parameters = { grant_type: 'authorization_code', code, code_verifier: verifier, redirect_uri: redirectUri }
    return { client, parameters }
  } finally {
    browser.close()
  }
}

async function withinTime<T>(
  { signInTimeout = 300_000 }: OAuthOptions,
  cancelled: AbortSignal | undefined,
  wait: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  cancelled?.throwIfAborted()
  const ended = new AbortController()
  const late = new OAuthError(
    'timeout',
    `Nobody signed in within ${signInTimeout} ms. Try again, or raise \`signInTimeout\`.`,
  )
  const timer = setTimeout(() => ended.abort(late), Math.min(signInTimeout, LONGEST_TIMER_MS))
  try {
    return await abortable(abortable(wait(ended.signal), ended.signal), cancelled)
  } finally {
    clearTimeout(timer)
    ended.abort()
  }
}

/** The library's errors hold the code as their cause, so only their text is passed on. */
function codeOf(server: AuthorizationServer, client: Registration, callback: string | URL, state: string): string {
  try {
    if (!URL.canParse(callback)) throw new Error('it is not a URL')
    const code = validateAuthResponse(server, { client_id: client.clientId }, new URL(callback), state).get('code')
    if (!code) throw new Error('it has no code')
    return code
  } catch (error) {
    // This kind is thrown only once `iss` and `state` have been found right.
    if (error instanceof AuthorizationResponseError) {
      const reason = [error.error, error.error_description].filter(Boolean).join(': ')
      throw new OAuthError(error.error, `${server.issuer} did not authorize the client: ${quote(reason)}`)
    }
    const { message } = error as Error
    throw new OAuthError(
      message.includes('"iss"') ? 'issuer_mismatch' : 'bad_response',
      `The answer to the sign-in at ${server.issuer} was discarded: ${message}. Sign in again.`,
    )
  }
}

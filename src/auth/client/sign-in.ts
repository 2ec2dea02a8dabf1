import { type AuthorizationServer, generateRandomCodeVerifier, generateRandomState } from 'oauth4webapi'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import { authorizationUrl, codeIn, wantsConsentPrompt } from '../authorization-code.ts'
import type { Registration } from '../client-authentication.ts'
import { listenForCallback } from '../local/callback-listener.ts'
import { type Network, strings } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import { abortable } from './abortable.ts'
import type { Discovered } from './discovery.ts'
import type { OAuthOptions } from './options.ts'
import { configuredClient, register, stillFits } from './registration.ts'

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
  const page = network.vet(server.authorization_endpoint, 'The authorization endpoint')
  requirePkce(server, options)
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
    const url = await authorizationUrl(
      page,
      { clientId: client.clientId, redirectUri, state, codeVerifier: verifier },
      {
        prompt: wantsConsentPrompt(server, scopes) ? 'consent' : undefined,
        ...options.authorizationParameters,
        resource: options.sendResource === false ? undefined : resource,
        scope: scopes.join(' '),
      },
    )

    const callback = await waitForPerson(options, network.signal, async (signal) => browser.authorize(url, { signal }))
    const code = codeIn(callback, { ...server, issuer: discovered.publishedIssuer }, client.clientId, state)
    const parameters = { grant_type: 'authorization_code', code, code_verifier: verifier, redirect_uri: redirectUri }
    return { client, parameters }
  } finally {
    browser.close()
  }
}

/** Entra ID and Cognito support PKCE without saying so. An author who names the issuer vouches for it. */
function requirePkce({ issuer, code_challenge_methods_supported }: AuthorizationServer, options: OAuthOptions): void {
  const methods = strings(code_challenge_methods_supported)
  if (methods.includes('S256') || (methods.length === 0 && options.issuer)) return
  const advice = methods.length === 0 ? ' If it does support S256, as Entra ID and Cognito do, set `issuer`.' : ''
  throw new OAuthError(
    'bad_metadata',
    `${issuer} does not list S256 in \`code_challenge_methods_supported\`. Without PKCE, signing in is not safe.${advice}`,
  )
}

/** Rejects if `signInTimeout` passes or the call is cancelled. The signal given to `wait` aborts in every case. */
async function waitForPerson<T>(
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

// What a browser goes through: the consent page, the answer to it, and the return from the provider.
import { OAuthError } from '../../auth/oauth-error.ts'
import { type Addresses, PATHS } from '../addresses.ts'
import type { ClientDirectory } from '../clients/directory.ts'
import type { Authority } from '../grants/authority.ts'
import { consentPage } from '../pages/consent.ts'
import type { Attempt, LoginProvider } from '../providers/provider.ts'
import { isRecordId, onBehalfOf, type Records } from '../records.ts'
import { Refusal } from '../refusal.ts'
import { randomText, type Sealer } from '../secrets.ts'
import {
  type AuthorizationRequest,
  answerClient,
  authorizationRequestIn,
  type ReturnAddress,
  redirect,
  returnAddressIn,
} from './authorization-request.ts'
import { bindBrowser, requireOwnForm, requireSameBrowser } from './browser-binding.ts'
import { readForm, refusalFor } from './messages.ts'

/** How long a person has for the consent page, and again for the provider's. */
const STEP_MS = 15 * 60_000

/** A request on its way through one browser. Until the person consents, it is in the page's form and not in the store. */
interface Pending {
  request: AuthorizationRequest
  browser: string
  expiresAt: number
}

export interface SignInParts {
  serverName: string
  provider: LoginProvider
  clients: ClientDirectory
  authority: Pick<Authority, 'authorize'>
  /** Sign-ins that are at the provider, encrypted, by their `state` there. */
  attempts: Records<string>
  sealer: Sealer
  report(error: unknown): string
}

export class SignIn {
  readonly #parts: SignInParts

  constructor(parts: SignInParts) {
    this.#parts = parts
  }

  async askConsent(http: Request, addresses: Addresses): Promise<Response> {
    const { clients, sealer, serverName, provider } = this.#parts
    const query = new URL(http.url).searchParams
    const back = await returnAddressIn(query, clients)
    return this.#answeringErrors(back, addresses, async () => {
      const request = authorizationRequestIn(query, back, addresses)
      const { setCookie, hash } = await bindBrowser(http, addresses)
      const pending: Pending = { request, browser: hash, expiresAt: Date.now() + STEP_MS }
      const form = { action: addresses.issuer + PATHS.consent, request: await sealer.seal('consent', pending) }
      const page = consentPage({ ...request, serverName, providerName: provider.name, form })
      page.headers.set('set-cookie', setCookie)
      return page
    })
  }

  async takeConsent(http: Request, addresses: Addresses, remoteAddress: string | undefined): Promise<Response> {
    const { sealer, provider, attempts } = this.#parts
    requireOwnForm(http, addresses)
    const form = await readForm(http)
    const pending = await this.#resume<Pending>('consent', form.get('request'), http, addresses)
    return this.#answeringErrors(pending.request, addresses, async () => {
      if (form.get('decision') !== 'allow') throw new Refusal('access_denied', 'The person did not allow it.')
      const attempt: Attempt = {
        redirectUri: addresses.issuer + PATHS.callback,
        state: randomText(16),
        nonce: randomText(),
        codeVerifier: randomText(),
      }
      const page = await provider.signInPage(attempt)
      const sealed = await sealer.seal(`attempt ${attempt.state}`, {
        ...pending,
        attempt,
        expiresAt: Date.now() + STEP_MS,
      })
      await attempts.create(attempt.state, sealed, STEP_MS, onBehalfOf(remoteAddress))
      return redirect(page.href)
    })
  }

  async finish(http: Request, addresses: Addresses): Promise<Response> {
    const { provider, attempts, authority } = this.#parts
    const callback = new URL(http.url)
    const state = callback.searchParams.get('state')
    if (!isRecordId(state)) throw expired()
    const sealed = await attempts.get(state)
    const { request, attempt } = await this.#resume<Pending & { attempt: Attempt }>(
      `attempt ${state}`,
      sealed,
      http,
      addresses,
    )
    if (!(await attempts.delete(state))) throw expired()
    return this.#answeringErrors(request, addresses, async () => {
      const person = await provider.redeem(callback, attempt).catch((error) => {
        if (!(error instanceof OAuthError) || error.code !== 'access_denied') throw error
        throw new Refusal('access_denied', `The sign-in at ${provider.name} was cancelled or refused.`)
      })
      return answerClient(request, addresses, { code: await authority.authorize(request, person) })
    })
  }

  async #resume<T extends Pending>(
    purpose: string,
    sealed: string | null | undefined,
    http: Request,
    addresses: Addresses,
  ): Promise<T> {
    const pending = sealed ? await this.#parts.sealer.open<T>(purpose, sealed) : undefined
    if (!pending || pending.expiresAt <= Date.now() || pending.request.resource !== addresses.resource) throw expired()
    await requireSameBrowser(http, addresses, pending.browser)
    return pending
  }

  /** Once its address has been checked, the client is told of any failure, so that it does not go on waiting. */
  #answeringErrors(back: ReturnAddress, addresses: Addresses, step: () => Promise<Response>): Promise<Response> {
    return step().catch((error) => answerClient(back, addresses, refusalFor(error, this.#parts.report)))
  }
}

function expired(): Refusal {
  return new Refusal(
    'invalid_request',
    'This sign-in has expired, or has been finished already. Start again from your application.',
  )
}

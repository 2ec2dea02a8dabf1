import { parseChallenge } from '../../../auth/client/challenge.ts'
import { type OAuth, oauth } from '../../../auth/client/oauth.ts'
import type { OAuthOptions } from '../../../auth/client/options.ts'
import { OAuthError } from '../../../auth/oauth-error.ts'
import type { AuthFailure, AuthRequest, ClientAuth } from '../../../index.ts'
import { Cell } from './cell.ts'

/** The page's opener policy cuts it off from the sign-in window, so the answer comes back by this channel. */
const CHANNEL = 'pipit-console-sign-in'

/** A sign-in that waits for the person. */
export interface PendingSignIn {
  url: URL
  cancel(): void
}

/** Signs the person in by OAuth. The tokens stay in the page's memory. */
export class SignIn implements ClientAuth {
  /** Whether the server has said where to sign in. */
  readonly isOffered = new Cell(false)
  readonly isSignedIn = new Cell(false)
  readonly pending = new Cell<PendingSignIn | undefined>(undefined)
  readonly #options: OAuthOptions
  #oauth: OAuth | undefined
  /** Set from the person's click until that attempt is over. */
  #attempt: { window: Window | null } | undefined

  constructor(options: Pick<OAuthOptions, 'issuer' | 'clientId'>) {
    this.#options = options
  }

  get isUnderWay(): boolean {
    return this.#attempt !== undefined
  }

  /** Lets the next refusal start a sign-in. Call it from a click, since a browser opens a window only then. */
  begin(): void {
    this.forget()
    this.#oauth = oauth({
      ...this.#options,
      clientName: 'Pipit console',
      redirectUri: location.origin + location.pathname,
      authorize: (url, { signal }) => this.#authorize(url, signal),
    })
    this.#attempt = { window: window.open('', '_blank') }
  }

  end(): void {
    this.#attempt?.window?.close()
    this.#attempt = undefined
  }

  forget(): void {
    this.end()
    this.#oauth = undefined
    this.isSignedIn.value = false
  }

  headers(request: AuthRequest): ReturnType<ClientAuth['headers']> {
    return this.#oauth?.headers(unlogged(request)) ?? {}
  }

  /** A token is renewed unasked. One that cannot be leaves the connection refused, until the person signs in again. */
  async challenged(failure: AuthFailure): Promise<boolean> {
    this.isOffered.value ||= parseChallenge(failure.header('www-authenticate'))?.resource_metadata !== undefined
    const background = failure.background || (failure.status === 401 && !this.isUnderWay)
    const explain = this.isUnderWay ? rethrowWithAdvice : undefined
    const isMended = (await this.#oauth?.challenged({ ...unlogged(failure), background }).catch(explain)) ?? false
    if (isMended || failure.status === 401) this.isSignedIn.value = isMended
    return isMended
  }

  #authorize(url: URL, signal: AbortSignal): Promise<string> {
    const channel = new BroadcastChannel(CHANNEL)
    const opened = this.#attempt?.window
    if (opened && !opened.closed) {
      opened.opener = null
      opened.location.replace(url)
    }
    return new Promise<string>((resolve, reject) => {
      channel.onmessage = ({ data }) => {
        // Another tab may be signing in too.
        if (new URL(data).searchParams.get('state') === url.searchParams.get('state')) resolve(data)
      }
      signal.addEventListener('abort', () => reject(signal.reason))
      this.pending.value = { url, cancel: () => reject(new Error('You cancelled the sign-in.')) }
    }).finally(() => {
      channel.close()
      if (this.pending.value?.url === url) this.pending.value = undefined
    })
  }
}

/** If this page is where a sign-in has come back to, hands the answer to the console that waits, and says so. */
export function handOverSignIn(): boolean {
  const query = new URLSearchParams(location.search)
  if (!query.has('state') || !(query.has('code') || query.has('error'))) return false
  new BroadcastChannel(CHANNEL).postMessage(location.href)
  history.replaceState(null, '', location.pathname)
  return true
}

/** A browser does not tell a server that is down from one that it may not ask. */
function rethrowWithAdvice(error: unknown): never {
  if (!(error instanceof OAuthError) || error.code !== 'unreachable') throw error
  const advice =
    'An authorization server on another origin needs the console’s `issuer` option, and most need `clientId`.'
  throw new Error(`${error.message.replace(/\.?$/, '.')} ${advice}`, { cause: error })
}

/** Requests to an authorization server hold codes and tokens, so they bypass the client's `fetch` and its log. */
function unlogged<Request extends AuthRequest>(request: Request): Request {
  return { ...request, fetch: (url, init) => fetch(url, init) }
}

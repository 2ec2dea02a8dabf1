import type { Revision } from '../../../protocol/revisions.ts'
import type { Awaitable } from '../../../runtime/awaitable.ts'
import type { AuthRequest, ClientAuth } from '../../client-auth.ts'
import { ClientError, invalidResponse } from '../../errors.ts'
import type { Operation } from '../../operations/operation.ts'
import type { Settings } from '../../options.ts'
import { httpSender } from './http-sender.ts'
import type { HttpRequest, HttpResponse, HttpSender } from './sender.ts'
import { bearerHeader, checkedHeaders, checkedUrl } from './settings.ts'

const MAX_REDIRECTS = 5
const MAX_CHALLENGES = 10
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/
const ADVICE: [codes: RegExp, advice: string][] = [
  [NEVER_CONNECTED, ' Check the URL, and that the server is running.'],
  [/^(EPROTO|ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG))$/, ' If the server has no TLS, use http://.'],
]
const UNDECODABLE = /^(Z_|ERR__ERROR_)/
const CUT_OFF = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)$/

/** Makes HTTP requests to one origin, with the user's headers and credentials, and to no other. */
export class HttpEndpoint {
  readonly url: URL
  /** The user's own headers, which each request starts from. */
  readonly headers: Record<string, string>
  readonly #token: (() => Awaitable<string>) | undefined
  readonly #auth: ClientAuth | undefined
  readonly #fetch: typeof fetch | undefined
  readonly #sent = new WeakMap<Operation, Record<string, string>>()
  #sender: HttpSender | undefined
  /** The server has redirected to HTTPS, so nothing more is sent to it in plain text. */
  #isUpgraded = false

  constructor(target: string | URL, options: Settings) {
    const { token, auth, headers } = options
    if (token !== undefined && auth) throw new TypeError('Give the client a token or auth, not both.')
    this.url = checkedUrl(target)
    this.headers = { ...checkedHeaders(headers), ...(typeof token === 'string' && bearerHeader(token)) }
    this.#token = typeof token === 'function' ? token : undefined
    this.#auth = auth
    this.#fetch = options.fetch
  }

  /** The URL without its query, which may hold a secret. */
  get name(): string {
    return this.url.origin + this.url.pathname
  }

  /** What a request would carry at this moment, beyond the fixed headers. Only `auth` may take a person's time. */
  async credentials(
    operation: Operation,
    request: Pick<HttpRequest, 'url' | 'method'> = { url: this.url, method: 'POST' },
  ): Promise<Record<string, string> | undefined> {
    if (operation.options.token !== undefined) return bearerHeader(operation.options.token)
    if (this.#auth) return operation.held(this.#auth.headers(this.#describe(request, operation)))
    return this.#token && bearerHeader(await this.#token())
  }

  /** The credentials that the operation's latest request carried. */
  sentBy(operation: Operation): Record<string, string> | undefined {
    return this.#sent.get(operation)
  }

  /** Resolves to the response that is left after redirects and challenges. */
  async send(request: HttpRequest, operation: Operation, revision: Revision | undefined): Promise<HttpResponse> {
    const sender = this.#sender ?? (await this.#loadSender())
    const auth = this.#auth
    for (let redirects = 0, attempt = 1; ; ) {
      if (this.#isUpgraded) request = { ...request, url: overHttps(request.url) }
      const sent =
        auth || this.#token || operation.options.token ? await this.credentials(operation, request) : undefined
      operation.throwIfFailed()
      if (sent) this.#sent.set(operation, sent)
      const full = sent ? { ...request, headers: { ...request.headers, ...checkedHeaders(sent) } } : request
      let response: HttpResponse
      try {
        response = await sender.send(full, operation)
      } catch (cause) {
        throw this.networkError(cause)
      }
      const { status } = response
      if (status >= 300 && status < 400) {
        response.drop()
        request = { ...request, url: this.#redirected(request, response, ++redirects) }
        continue
      }
      // Ending a session is not worth asking anybody to sign in.
      const mayChallenge = auth && sent && attempt <= MAX_CHALLENGES && request.method !== 'DELETE'
      if (!mayChallenge || (status !== 401 && status !== 403)) return response
      const header = (name: string): string | undefined => response.header(name.toLowerCase())
      if (operation.options.isProbe && refusesOnlyProbe(response, sent, attempt)) return response
      const failure = {
        ...this.#describe(request, operation),
        status,
        header,
        sent,
        attempt,
        revision: revision?.version,
      }
      let isSpent = true
      try {
        isSpent = await operation.held(auth.challenged(failure))
        if (!isSpent) {
          operation.markSignInFailed()
          return response
        }
      } finally {
        if (isSpent) response.drop()
      }
      attempt++
    }
  }

  networkError(cause: unknown): ClientError {
    const inner = ((cause as Error | undefined)?.cause ?? cause) as (Error & { code?: string }) | undefined
    const code = String(inner?.code)
    if (UNDECODABLE.test(code))
      return invalidResponse(`${this.name} sent a body that its Content-Encoding does not fit.`)
    if (CUT_OFF.test(code)) {
      return new ClientError('closed', `${this.name} closed the connection before it had answered.`, { cause })
    }
    const [, advice = ''] = ADVICE.find(([codes]) => codes.test(code)) ?? []
    return new ClientError('unreachable', `Cannot reach ${this.name} (${inner?.code ?? inner?.message}).${advice}`, {
      cause,
    })
  }

  /** Whatever the operation sent that may be a secret, since refusals sometimes repeat it. */
  secretsOf(operation: Operation): string[] {
    const values = [...Object.values({ ...this.headers, ...this.sentBy(operation) }), ...this.url.searchParams.values()]
    return values.map((value) => value.trim().replace(/^\w+ +/, '')).filter(({ length }) => length >= 6)
  }

  close(): void {
    this.#sender?.close()
  }

  async #loadSender(): Promise<HttpSender> {
    const sender = await httpSender(this.#fetch)
    this.#sender ??= sender
    return this.#sender
  }

  #describe({ url, method }: Pick<HttpRequest, 'url' | 'method'>, operation: Operation): AuthRequest {
    const fetcher = this.#fetch ?? fetch
    // A browser's fetch refuses to be called as another object's method.
    return {
      endpoint: this.url,
      url,
      method,
      background: operation.options.background,
      usesDefaultFetch: this.#fetch === undefined,
      fetch: (input, init) => fetcher(input, init),
      get signal() {
        return operation.signal
      },
    }
  }

  #redirected({ url: from, method }: HttpRequest, response: HttpResponse, count: number): URL {
    const { status } = response
    const location = response.header('location')
    const to = location !== undefined && URL.canParse(location, from) ? new URL(location, from) : undefined
    const isUpgrade = from.protocol === 'http:' && to?.href === overHttps(from).href && status !== 303
    this.#isUpgraded ||= isUpgrade
    if (isUpgrade) return to
    // The other redirects would turn a POST into a GET.
    const keepsMethod = status === 307 || status === 308 || method === 'GET'
    if (to?.origin === from.origin && keepsMethod && count <= MAX_REDIRECTS) return to
    const where = to ? ` to ${to.origin}${to.pathname}` : ''
    const rule = `The client follows at most ${MAX_REDIRECTS} redirects, each to the same URL on HTTPS, or a 307 or 308 within the origin`
    throw new ClientError('http', `${this.name} redirects${where} with ${status}. ${rule}; give it the final URL.`, {
      status,
    })
  }
}

function overHttps(url: URL): URL {
  return new URL(url.href.replace(/^http:/, 'https:'))
}

/** Some servers answer a method that they do not know with 401. That is no reason to give up a token that may be good. */
function refusesOnlyProbe(response: HttpResponse, sent: Record<string, string>, attempt: number): boolean {
  if (response.status !== 401 || Object.keys(sent).length === 0) return false
  const challenge = response.header('www-authenticate') ?? ''
  return !challenge.includes('error=') || (attempt > 1 && challenge.includes('invalid_token'))
}

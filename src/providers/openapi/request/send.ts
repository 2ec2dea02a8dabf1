// Sends a request once, follows its redirects, and reads the answer within a limit.
import {
  type Exchange,
  Gathered,
  type HttpResponse,
  type HttpSender,
  httpSender,
  publicFetch,
  redact,
  ToolError,
} from '../../../index.ts'

export interface ApiRequest {
  readonly url: URL
  readonly method: string
  /** By names in lower case. */
  readonly headers: Record<string, string>
  readonly body: string | Uint8Array<ArrayBuffer> | undefined
  /** What must reach neither the caller nor another origin. */
  readonly secrets: readonly string[]
  readonly hasSecretBody: boolean
}

export interface Answer extends Pick<HttpResponse, 'status' | 'header'> {
  /** Where it came from, after any redirect. */
  readonly url: URL
  /** For an HTTP error, only the start of the body. */
  readonly bytes: Uint8Array
}

const MAX_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]
const ERROR_BYTES = 16 * 1024

export class Sender {
  readonly #fetch: typeof fetch | undefined
  /** For the hosts that the author or the document has named, and for those that only a redirect has. */
  readonly #senders: { named?: Promise<HttpSender>; public?: Promise<HttpSender> } = {}

  constructor(fetcher: typeof fetch | undefined) {
    this.#fetch = fetcher
  }

  /** Rejects with the reason that `onAbort` gives, or with a `ToolError` that says whether the API may have acted. */
  async send(first: ApiRequest, onAbort: Exchange['onAbort'], maxBytes: number): Promise<Answer> {
    const owner = new Abortable(onAbort)
    let request = first
    try {
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const { url, method, headers, body } = request
        const sender = await this.#senderFor(url, first.url)
        if (owner.reason) throw owner.reason
        const response = await sender.send({ url, method, headers, body, repeatable: false }, owner)
        const location = REDIRECTS.includes(response.status) ? response.header('location') : undefined
        if (location === undefined) return await answerOf(response, request, maxBytes)
        response.drop()
        request = redirected(request, response.status, new URL(location, url))
      }
      throw new ToolError(`The API redirected the request more than ${MAX_REDIRECTS} times.`)
    } catch (error) {
      throw owner.reason ?? (error instanceof ToolError ? error : failureOf(error as Error, first, request === first))
    }
  }

  async close(): Promise<void> {
    for (const sender of Object.values(this.#senders)) (await sender).close()
  }

  /** A redirect may lead to another host only if that is public, so that an API cannot point us at a private network. */
  #senderFor(url: URL, api: URL): Promise<HttpSender> {
    const isNamed = url === api || url.hostname === api.hostname || [url, api].every(isLoopback)
    const key = isNamed ? 'named' : 'public'
    this.#senders[key] ??= httpSender(this.#fetch ?? (isNamed ? undefined : (publicFetch() as typeof fetch)))
    return this.#senders[key]
  }
}

/** Hangs up on the request in progress when its call is aborted. */
class Abortable {
  reason: Error | undefined
  #hangUp: (() => void) | undefined

  constructor(onAbort: Exchange['onAbort']) {
    onAbort((reason) => {
      this.reason = reason
      this.#hangUp?.()
    })
  }

  get failed(): boolean {
    return this.reason !== undefined
  }

  onHangUp(hangUp: () => void): void {
    this.#hangUp = hangUp
  }
}

function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)
}

function redirected(request: ApiRequest, status: number, url: URL): ApiRequest {
  const isSameOrigin = url.origin === request.url.origin
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST'
  const isWeb = url.protocol === 'https:' || (url.protocol === 'http:' && request.url.protocol === 'http:')
  if (!isWeb || (!isSameOrigin && !becomesGet && request.hasSecretBody)) {
    throw new ToolError(`The API answered ${status} with a redirect that is not safe to follow.`)
  }
  const isKept = (name: string): boolean =>
    name === 'content-type' ? !becomesGet : isSameOrigin || name === 'accept' || name === 'user-agent'
  if (!isSameOrigin) {
    // Servers often copy the query into a redirect. The rest is kept as it is written, since it may be signed.
    const isSecret = (pair: string): boolean =>
      [...new URLSearchParams(pair)].some(
        ([name, value]) => request.secrets.includes(value) && request.url.searchParams.has(name),
      )
    url.search = url.search
      .slice(1)
      .split('&')
      .filter((pair) => !isSecret(pair))
      .join('&')
  }
  const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => isKept(name)))
  return { ...request, url, headers, ...(becomesGet && { method: 'GET', body: undefined, hasSecretBody: false }) }
}

async function answerOf(response: HttpResponse, { url, method }: ApiRequest, maxBytes: number): Promise<Answer> {
  const { status } = response
  const isError = status >= 300
  const limit = isError ? ERROR_BYTES : maxBytes
  const body = new Gathered()
  try {
    if (method === 'HEAD' || status === 204) response.drop()
    else {
      await response.read((chunk) => {
        body.add(chunk)
        if (body.length <= limit) return
        throw new ToolError(`The API answered ${status}, but with more than the limit of ${limit} bytes. Ask for less.`)
      })
    }
  } catch (error) {
    if (!isError) throw error
  }
  return { status, url, header: (name) => response.header(name), bytes: body.takeBytes().subarray(0, limit) }
}

/** A system error's message names hosts and addresses, so the caller is told its code alone. */
function failureOf(error: Error, { method, secrets }: ApiRequest, isFirst: boolean): ToolError {
  const { code } = Object(error?.cause ?? error) as { code?: unknown }
  const reason = typeof code === 'string' ? code : redact(String(error?.message).slice(0, 300), secrets)
  if (isFirst && /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/.test(reason)) {
    return new ToolError(`The API could not be reached (${reason}), so nothing was sent.`)
  }
  const warning = method === 'GET' || method === 'HEAD' ? '' : ' It may have been carried out all the same.'
  return new ToolError(`The request to the API failed (${reason}).${warning}`)
}

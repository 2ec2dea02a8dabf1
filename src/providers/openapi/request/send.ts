// Sends a request once, follows its redirects, and reads the answer within a limit.
import {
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
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/

export class Sender {
  readonly #fetch: typeof fetch | undefined
  /** By protocol, since one sender's connections are all plain or all secure. */
  readonly #senders = new Map<string, Promise<HttpSender>>()

  constructor(fetcher: typeof fetch | undefined) {
    this.#fetch = fetcher
  }

  /** Rejects with a `ToolError` that says whether the API may have acted. */
  async send(first: ApiRequest, signal: AbortSignal, maxBytes: number): Promise<Answer> {
    const owner = {
      get failed(): boolean {
        return signal.aborted
      },
      onHangUp: (hangUp: () => void): void => signal.addEventListener('abort', hangUp),
    }
    let request = first
    try {
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const { url, method, headers, body } = request
        const sender = await this.#senderFor(url, first.url)
        signal.throwIfAborted()
        const response = await sender.send({ url, method, headers, body, repeatable: false }, owner)
        const location = REDIRECTS.includes(response.status) ? response.header('location') : undefined
        if (location === undefined) return await answerOf(response, request, maxBytes)
        response.drop()
        request = redirected(request, response.status, new URL(location, url))
      }
      throw new ToolError(`The API redirected the request more than ${MAX_REDIRECTS} times.`)
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof ToolError) throw error
      throw failureOf(error as Error, first, request === first)
    }
  }

  async close(): Promise<void> {
    for (const sender of this.#senders.values()) (await sender).close()
    this.#senders.clear()
  }

  /** A redirect may lead to another host only if that is public, so that an API cannot point us at a private network. */
  #senderFor({ protocol, hostname }: URL, api: URL): Promise<HttpSender> {
    const isNamed = hostname === api.hostname || (LOOPBACK.test(hostname) && LOOPBACK.test(api.hostname))
    const key = isNamed ? protocol : 'public'
    if (!this.#senders.has(key)) {
      this.#senders.set(key, httpSender(this.#fetch ?? (isNamed ? undefined : (publicFetch() as typeof fetch))))
    }
    return this.#senders.get(key) as Promise<HttpSender>
  }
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

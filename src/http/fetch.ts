import { handleSoon } from '#platform'
import { answerAndWait, type Serverless } from '../runtime/background.ts'
import { checkOptions } from '../runtime/options.ts'
import type { Servable } from '../server/server.ts'
import { type BodySink, type HttpAdapter, type HttpHeaders, type HttpStream, LARGE_BODY } from './adapter.ts'
import { Endpoint } from './endpoint.ts'
import { HTTP_OPTIONS, type HttpOptions } from './options.ts'

/** What a framework or runtime knows of a request beyond the `Request` itself. */
export interface FetchExtras {
  /** The body, where a framework has read it already. */
  parsedBody?: unknown
  /** Without it, all anonymous callers that have no session share one rate limit. */
  remoteAddress?: string | undefined
}

/** What Deno, Bun and Hono's Node server pass after the request, where the handler is given to them directly. */
interface RuntimeExtras extends FetchExtras {
  remoteAddr?: { hostname?: string }
  requestIP?(request: Request): { address: string } | null
  incoming?: { socket?: { remoteAddress?: string } }
}

/** What `fetchHandler` gives: a function from a request to its response, which can be closed. */
export interface FetchHandler extends AsyncDisposable {
  /** A `context` with `waitUntil`, such as a Cloudflare Worker's `ctx`, lets work go on after the response. */
  (request: Request, extras?: FetchExtras | object, context?: object): Promise<Response>
  /** Refuses new requests, waits for calls in flight, then ends every stream. */
  close(): Promise<void>
}

/** Serves a registry on any runtime that speaks `Request` and `Response`. */
export function fetchHandler(registry: Servable, options: HttpOptions = {}): FetchHandler {
  checkOptions('fetchHandler()', options, HTTP_OPTIONS)
  const endpoint = new Endpoint(registry, options)
  const close = (): Promise<void> => endpoint.close()
  const answer = (request: Request, extras?: FetchExtras): Promise<Response> =>
    new Promise((resolve) => endpoint.handle(new FetchAdapter(request, extras, resolve)))
  const handler = (request: Request, extras?: FetchExtras, context?: Partial<Serverless>): Promise<Response> =>
    context?.waitUntil ? answerAndWait(() => answer(request, extras), context as Serverless) : answer(request, extras)
  return Object.assign(handler, { close, [Symbol.asyncDispose]: close })
}

/** Runtimes read a whole body much sooner than they stream one, which is safe where its stated length is small. */
const READ_WHOLE_BYTES = 65_536

/**
 * Most runtimes cancel a response's body when its client hangs up, but some only abort the request's `signal`. That is costly
 * to read, so a stream that ends within this time never reads it.
 */
const UNWATCHED_MS = 250

class FetchAdapter implements HttpAdapter {
  readonly method: string
  readonly target: string
  readonly #request: Request
  readonly #extras: RuntimeExtras | undefined
  readonly #resolve: (response: Response) => void
  #ended = false
  #gone = false
  #listeners: (() => void)[] | undefined

  constructor(request: Request, extras: FetchExtras | undefined, resolve: (response: Response) => void) {
    const { url } = request
    this.method = request.method
    this.target = url.slice(url.indexOf('/', 'https://'.length))
    this.#request = request
    this.#extras = extras
    this.#resolve = resolve
  }

  get socketAddress(): string | undefined {
    const extras = this.#extras
    return (
      extras &&
      (extras.remoteAddress ??
        extras.remoteAddr?.hostname ??
        extras.incoming?.socket?.remoteAddress ??
        extras.requestIP?.(this.#request)?.address)
    )
  }

  get remoteAddress(): string | undefined {
    return this.socketAddress
  }

  allHeaders(): [string, string][] {
    return [...this.#request.headers]
  }

  header(name: string): string | undefined {
    return this.#request.headers.get(name) ?? (name === 'host' ? new URL(this.#request.url).host : undefined)
  }

  read(sink: BodySink, length: number): void {
    if (this.#extras?.parsedBody !== undefined) {
      sink.whole(this.#extras.parsedBody)
      return
    }
    const reading =
      length <= READ_WHOLE_BYTES
        ? this.#request.text().then((text) => handleSoon(() => sink.whole(text)))
        : this.#readChunks(sink)
    reading.catch(() => {
      sink.abort()
      this.respond(400, {}, 'The body could not be read. If a framework has read it, pass it as { parsedBody }.')
    })
  }

  respond(status: number, headers: HttpHeaders, body?: string): void {
    this.#ended = true
    const isLarge = body !== undefined && body.length > LARGE_BODY
    this.#resolve(new Response(isLarge ? encoder.encode(body) : body, { status, headers: toHeadersInit(headers) }))
  }

  stream(headers: HttpHeaders): HttpStream {
    let timer: ReturnType<typeof setTimeout> | undefined
    const stream = new FetchStream(
      () => this.#hangUp(),
      () => {
        this.#ended = true
        clearTimeout(timer)
      },
    )
    this.#resolve(new Response(stream.body, { headers: toHeadersInit(headers) }))
    const watch = (): void => this.onHangUp(() => stream.destroy())
    if (this.#listeners) watch()
    else timer = setTimeout(watch, UNWATCHED_MS)
    return stream
  }

  onHangUp(listener: () => void): void {
    const { signal } = this.#request
    if (this.#gone || signal.aborted) queueMicrotask(listener)
    else if (this.#listeners) this.#listeners.push(listener)
    else {
      this.#listeners = [listener]
      signal.addEventListener('abort', () => this.#hangUp(), { once: true })
    }
  }

  #hangUp(): void {
    this.#gone = true
    if (!this.#ended) for (const listener of this.#listeners?.splice(0) ?? []) queueMicrotask(listener)
  }

  async #readChunks(sink: BodySink): Promise<void> {
    const reader = this.#request.body?.getReader()
    for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
      if (!sink.chunk(next.value)) return reader?.releaseLock()
    }
    sink.end()
  }
}

/** Only `Set-Cookie` is ever a list, and its values cannot be joined into one. */
function toHeadersInit(headers: HttpHeaders): HeadersInit {
  if (!headers['set-cookie']) return headers as Record<string, string>
  return Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  )
}

const encoder = new TextEncoder()

class FetchStream implements HttpStream {
  readonly body: ReadableStream<Uint8Array>
  gone = false
  readonly #onGone: () => void
  readonly #onEnd: () => void
  #controller!: ReadableStreamDefaultController<Uint8Array>
  #drained: Promise<void> | undefined
  #wake: (() => void) | undefined

  constructor(onGone: () => void, onEnd: () => void) {
    this.#onGone = onGone
    this.#onEnd = onEnd
    this.body = new ReadableStream(
      {
        start: (controller) => {
          this.#controller = controller
        },
        pull: () => this.#release(),
        cancel: () => this.#leave(),
      },
      { highWaterMark: 1, size: (chunk) => chunk?.byteLength ?? 0 },
    )
  }

  get buffered(): number {
    return this.gone ? 0 : 1 - (this.#controller.desiredSize ?? 1)
  }

  write(text: string): void {
    if (!this.gone && text) this.#controller.enqueue(encoder.encode(text))
  }

  drained(): Promise<void> {
    this.#drained ??= new Promise((resolve) => {
      this.#wake = resolve
    })
    return this.#drained
  }

  end(text = ''): void {
    this.#onEnd()
    this.write(text)
    if (!this.gone) this.#controller.close()
    this.#release()
  }

  destroy(): void {
    if (!this.gone) this.#controller.error(new Error('The client hung up, or fell too far behind.'))
    this.#leave()
  }

  #leave(): void {
    this.gone = true
    this.#release()
    this.#onGone()
  }

  #release(): void {
    this.#wake?.()
    this.#drained = undefined
  }
}

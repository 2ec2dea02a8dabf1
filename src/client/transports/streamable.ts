import { LONGEST_TIMER_MS, withinTime } from '../../runtime/timers.ts'
import { ClientError, invalidResponse, isTransient, sessionLost, statusOf, tooLarge } from '../errors.ts'
import { backoffMs, HEALTHY_STREAM_MS } from '../operations/backoff.ts'
import { NO_TIMEOUTS, type Operation } from '../operations/operation.ts'
import type { Operations } from '../operations/operations.ts'
import { isEventStream, isOk, readRefusal, readText } from './http/bodies.ts'
import type { HttpEndpoint } from './http/endpoint.ts'
import { type Position, readEvents } from './http/events.ts'
import type { HttpResponse } from './http/sender.ts'
import { mayRefuseSession } from './session-check.ts'
import type { Inbox, OutgoingRequest, Transport } from './transport.ts'

/** Requests that run none of a server's handlers, or only those that may run at any time. */
const REPEATABLE = /^(server\/discover|initialize|ping|completion\/complete|subscriptions\/listen|.*\/list)$/
/** How servers without a notification stream answer GET. */
const NO_STREAM: unknown[] = [200, 204, 400, 404, 405, 406, 501]
/** Failures in a row after which a call's stream is given up. */
const MAX_RESUME_FAILURES = 4
/** How long a server has to end a stream after its response, or to let a session go. */
const GRACE_MS = 1000

/** Streamable HTTP: a POST for each message, and on legacy revisions a session and a standing GET stream. */
export class StreamableHttp implements Transport {
  readonly isHttp = true
  readonly perRequest = true
  readonly #endpoint: HttpEndpoint
  readonly #inbox: Inbox
  readonly #operations: Operations
  #session: string | undefined
  #isLost = false
  #standing: Operation | undefined
  #listening: Promise<boolean> | undefined
  /** The credentials with which the standing stream failed. It is opened again once a call succeeds with others. */
  #refused: string | undefined

  constructor(endpoint: HttpEndpoint, inbox: Inbox, operations: Operations) {
    this.#endpoint = endpoint
    this.#inbox = inbox
    this.#operations = operations
  }

  request(request: OutgoingRequest): void {
    this.#exchange(request).catch((error) => request.fail(error))
  }

  async post(text: string, operation: Operation): Promise<void> {
    const response = await this.#send('POST', operation, text, undefined, true)
    if (isOk(response)) return response.drop()
    throw this.#lost(response) ?? (await readRefusal(response, this.#endpoint, operation)).error
  }

  listen(): Promise<boolean> {
    this.#listening ??= new Promise((opened, failed) => {
      const inbox = this.#inbox
      const operation = this.#operations.start('The notification stream', {
        ...NO_TIMEOUTS,
        get background() {
          return !inbox.isWatched
        },
      })
      this.#standing = operation
      this.#refused = undefined
      this.#keepListening(operation, opened)
        .catch((error) => {
          failed(error)
          this.#listening = undefined
          if (operation.failed) return
          this.#refused = this.#credentialsOf(operation)
          this.#inbox.silenced(error)
        })
        .finally(() => operation.end())
    })
    return this.#listening
  }

  async close(): Promise<void> {
    const over = new ClientError('closed', 'The session is over.')
    this.#standing?.fail(over)
    this.#refused = undefined
    if (this.#session === undefined || this.#isLost) return
    const operation = this.#operations.start('Ending the session', NO_TIMEOUTS)
    // A session that cannot be ended expires by itself.
    await operation.within(GRACE_MS, this.#send('DELETE', operation)).catch(() => {})
    operation.fail(over)
  }

  #send(
    method: string,
    operation: Operation,
    body?: string,
    more?: Record<string, string>,
    repeatable = body === undefined,
  ): Promise<HttpResponse> {
    const { revision } = this.#inbox
    const headers = Object.assign({}, this.#endpoint.headers, more)
    headers.accept = method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream'
    if (body !== undefined) headers['content-type'] = 'application/json'
    if (revision?.versionHeader) headers['mcp-protocol-version'] = revision.version
    if (this.#session !== undefined) headers['mcp-session-id'] = this.#session
    return this.#endpoint.send({ url: this.#endpoint.url, method, headers, body, repeatable }, operation, revision)
  }

  async #exchange(request: OutgoingRequest): Promise<void> {
    const { operation, method } = request
    const inbox = this.#inbox
    const response = await this.#send('POST', operation, request.text, request.mirrored, REPEATABLE.test(method))
    if (!isOk(response)) {
      const lost = this.#lost(response)
      if (lost) throw lost
      const { error, body } = await readRefusal(response, this.#endpoint, operation)
      if (body !== undefined) inbox.trace('received', body)
      throw error
    }
    if (this.#refused !== undefined && this.#refused !== this.#credentialsOf(operation)) this.listen().catch(() => {})
    const isLegacy = !inbox.revision?.modern && method !== 'server/discover'
    // Some servers name the session only in a later response, or rename it.
    if (isLegacy) this.#session = response.header('mcp-session-id') || this.#session
    if (isEventStream(response)) return this.#follow(response, request)
    const text = await readText(response, inbox.messageBytes, this.#endpoint)
    const fault = text === '' ? undefined : inbox.receive(text, request)
    if (request.settled) return
    // A server that was ported from HTTP+SSE accepts a request here, and answers it on the standing stream.
    if (response.status === 202 && isLegacy && inbox.revision && (await this.listen())) return
    throw fault ?? invalidResponse(`${this.#endpoint.name} answered ${method} with no response to it.`)
  }

  /** Reads a request's stream, and resumes it for as long as the server allows. The request is never sent again. */
  async #follow(response: HttpResponse, request: OutgoingRequest): Promise<void> {
    const { operation, method } = request
    const position: Position = {}
    let cause: unknown
    const fault = await this.#read(response, position, request)
    if (request.settled) return
    const ended = new Promise<void>((resolve) => operation.onEnd(resolve))
    for (let failures = 0, idle = 0; !request.settled; idle++) {
      const from = position.lastEventId
      if (from === undefined || this.#inbox.revision?.modern || failures === MAX_RESUME_FAILURES) {
        throw (
          fault ??
          new ClientError('closed', `The stream of ${method} ended before its result. It may have run.`, { cause })
        )
      }
      // The server's `retry` is a least wait, which cannot make the client spin.
      const leastMs = backoffMs(Math.max(failures, position.retryMs === undefined ? idle : Math.min(idle, 2)))
      // `operation.sleep` would take the place of the wait for the response, which goes on meanwhile.
      await withinTime(ended, Math.min(Math.max(position.retryMs ?? 0, leastMs), LONGEST_TIMER_MS))
      if (request.settled) return
      try {
        await this.#read(await this.#get(operation, position), position, request)
        failures = 0
        if (position.lastEventId !== from) idle = -1
      } catch (error) {
        cause = error
        failures = isTransient(error) ? failures + 1 : MAX_RESUME_FAILURES
      }
    }
  }

  /** Returns if the server has no such stream, and throws once it refuses one for good. */
  async #keepListening(operation: Operation, opened: (isOpen: boolean) => void): Promise<void> {
    const position: Position = {}
    for (let failures = 0, isFirst = true, wasOpen = false; ; isFirst = false) {
      const { background } = operation.options
      try {
        const response = await operation.wait(this.#get(operation, position))
        const openedAt = performance.now()
        wasOpen = true
        opened(true)
        if (!isFirst) this.#inbox.resumed()
        await this.#read(response, position)
        if (performance.now() - openedAt > HEALTHY_STREAM_MS) failures = 0
      } catch (error) {
        const status = statusOf(error)
        // The refusal may concern the session, or only this stream.
        if (status === 404 || (wasOpen && mayRefuseSession(error))) await this.#inbox.checkSession()
        operation.throwIfFailed()
        if (!wasOpen && NO_STREAM.includes(status)) return opened(false)
        // A listener who came meanwhile is worth a sign-in.
        if (background && this.#inbox.isWatched) continue
        // 409: the server has not yet seen the last stream end.
        if (!isTransient(error) && status !== 409) {
          if (position.lastEventId === undefined || status === 401 || status === 403) throw error
          position.lastEventId = undefined
        }
      }
      await operation.sleep(Math.max(position.retryMs ?? 0, backoffMs(failures++)))
    }
  }

  async #get(operation: Operation, { lastEventId }: Position): Promise<HttpResponse> {
    const resume = lastEventId === undefined ? undefined : { 'last-event-id': lastEventId }
    const response = await this.#send('GET', operation, undefined, resume)
    if (isEventStream(response)) return response
    throw (await readRefusal(response, this.#endpoint, operation)).error
  }

  /** Resolves to the last stray line or error on a request's stream. */
  async #read(response: HttpResponse, position: Position, request?: OutgoingRequest): Promise<Error | undefined> {
    let fault: Error | undefined
    const inbox = this.#inbox
    let grace: ReturnType<typeof setTimeout> | undefined
    const giveUp =
      request &&
      ((): void => {
        request.fail(tooLarge(inbox.messageBytes))
        response.drop()
      })
    await readEvents(response, inbox.messageBytes, position, {
      event(data, type): void {
        if (type === 'message') fault = inbox.receive(data, request) ?? fault
        else if (type === 'endpoint' && request?.method === 'initialize') request.fail(onlyHttpSse())
        // Dropping the stream at once would cost its socket.
        if (request?.settled) grace ??= setTimeout(() => response.drop(), GRACE_MS)
      },
      overflowing: giveUp,
      oversized: giveUp ?? ((id) => inbox.oversized(id)),
    })
    clearTimeout(grace)
    return fault
  }

  #lost(response: HttpResponse): ClientError | undefined {
    if (response.status !== 404 || this.#session === undefined) return undefined
    const error = sessionLost(
      new ClientError('http', `${this.#endpoint.name} answered with HTTP 404.`, { status: 404 }),
    )
    response.drop()
    this.#isLost = true
    this.#standing?.fail(error)
    this.#inbox.retire(error)
    return error
  }

  /** What the operation's latest request carried, as text to compare. A DPoP proof is new each time, so it is left out. */
  #credentialsOf(operation: Operation): string {
    return JSON.stringify({ ...this.#endpoint.sentBy(operation), dpop: undefined })
  }
}

/** Some HTTP+SSE servers open their stream for any method. To the client, that is a refusal of POST. */
function onlyHttpSse(): ClientError {
  return new ClientError('http', 'The server answered initialize as an HTTP+SSE server does.', { status: 405 })
}

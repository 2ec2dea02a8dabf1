import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import { ClientError, invalidResponse, isTransient, statusOf, tooLarge } from '../errors.ts'
import { backoffMs, type Call, type Calls, NO_TIMEOUTS } from '../operations/operation.ts'
import { isEventStream, isOk, readRefusal, readText } from './http/bodies.ts'
import type { Requester } from './http/endpoint.ts'
import { type Position, readEvents } from './http/events.ts'
import type { HttpResponse } from './http/sender.ts'
import type { Inbox, Outgoing, Transport } from './transport.ts'

/** Requests that run none of a server's handlers, or only those that may run at any time. */
const REPEATABLE = /^(server\/discover|initialize|ping|completion\/complete|subscriptions\/listen|.*\/list)$/
/** How servers without a notification stream answer GET. */
const NO_STREAM: unknown[] = [200, 204, 400, 404, 405, 406, 501]
/** Failures in a row after which a call's stream is given up. */
const MAX_RESUME_FAILURES = 4
/** How long a server has to end a stream after its response, or to let a session go. */
const GRACE_MS = 1000
/** A stream that lasted this long was no failure. */
export const HEALTHY_STREAM_MS = 1000

/** Streamable HTTP: a POST for each message, and on legacy revisions a session and a standing GET stream. */
export class Streamable implements Transport {
  readonly perRequest = true
  readonly #http: Requester
  readonly #inbox: Inbox
  readonly #calls: Calls
  #session: string | undefined
  #isLost = false
  #standing: Call | undefined
  #listening: Promise<boolean> | undefined
  /** The credentials with which the standing stream failed. It is opened again once a call succeeds with others. */
  #refused: string | undefined

  constructor(http: Requester, inbox: Inbox, calls: Calls) {
    this.#http = http
    this.#inbox = inbox
    this.#calls = calls
  }

  request(outgoing: Outgoing): void {
    this.#exchange(outgoing).catch((error) => outgoing.fail(error))
  }

  async post(text: string, call: Call): Promise<void> {
    const response = await this.#send('POST', call, text, undefined, true)
    if (isOk(response)) return response.drop()
    throw this.#lost(response) ?? (await readRefusal(response, this.#http, call)).error
  }

  listen(): Promise<boolean> {
    this.#listening ??= new Promise((opened, failed) => {
      const call = this.#calls.start('The notification stream', { ...NO_TIMEOUTS })
      this.#standing = call
      this.#refused = undefined
      this.#keepListening(call, opened)
        .catch((error) => {
          failed(error)
          this.#listening = undefined
          if (call.failed) return
          this.#refused = credentialsOf(call)
          this.#inbox.silenced(error)
        })
        .finally(() => call.end())
    })
    return this.#listening
  }

  async close(): Promise<void> {
    const over = new ClientError('closed', 'The session is over.')
    this.#standing?.fail(over)
    this.#refused = undefined
    if (this.#session === undefined || this.#isLost) return
    const call = this.#calls.start('Ending the session', NO_TIMEOUTS)
    // A session that cannot be ended expires by itself.
    await call.within(GRACE_MS, this.#send('DELETE', call)).catch(() => {})
    call.fail(over)
  }

  #send(
    method: string,
    call: Call,
    body?: string,
    more?: Record<string, string>,
    repeatable = body === undefined,
  ): Promise<HttpResponse> {
    const { revision } = this.#inbox
    const headers = Object.assign({}, this.#http.headers, more)
    headers.accept = method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream'
    if (body !== undefined) headers['content-type'] = 'application/json'
    if (revision?.versionHeader) headers['mcp-protocol-version'] = revision.version
    if (this.#session !== undefined) headers['mcp-session-id'] = this.#session
    return this.#http.send({ url: this.#http.url, method, headers, body, repeatable }, call, revision)
  }

  async #exchange(outgoing: Outgoing): Promise<void> {
    const { call, method } = outgoing
    const inbox = this.#inbox
    const response = await this.#send('POST', call, outgoing.text, outgoing.mirrored, REPEATABLE.test(method))
    if (!isOk(response)) {
      const lost = this.#lost(response)
      if (lost) throw lost
      const { error, body } = await readRefusal(response, this.#http, call)
      if (body !== undefined) inbox.receive(body, outgoing, response.status)
      throw error
    }
    if (this.#refused !== undefined && this.#refused !== credentialsOf(call)) this.listen().catch(() => {})
    if (method === 'initialize') this.#session = response.header('mcp-session-id')
    if (isEventStream(response)) return this.#follow(response, outgoing)
    const text = await readText(response, inbox.messageBytes, this.#http)
    if (text !== '') inbox.receive(text, outgoing)
    if (!outgoing.settled) throw invalidResponse(`${this.#http.name} answered ${method} with no response to it.`)
  }

  /** Reads a request's stream, and resumes it for as long as the server allows. The request is never sent again. */
  async #follow(response: HttpResponse, outgoing: Outgoing): Promise<void> {
    const { call, method } = outgoing
    const position: Position = {}
    let cause: unknown
    await this.#read(response, position, outgoing)
    for (let failures = 0, idle = 0; !outgoing.settled; idle++) {
      const from = position.lastEventId
      if (from === undefined || this.#inbox.revision?.modern || failures === MAX_RESUME_FAILURES) {
        throw new ClientError('closed', `The stream of ${method} ended before its result. It may have run.`, { cause })
      }
      await sleep(Math.max(position.retryMs ?? backoffMs(idle), failures && backoffMs(failures)), call.signal)
      if (outgoing.settled) return
      try {
        await this.#read(await this.#get(call, position), position, outgoing)
        failures = 0
        if (position.lastEventId !== from) idle = -1
      } catch (error) {
        cause = error
        failures = isTransient(error) ? failures + 1 : MAX_RESUME_FAILURES
      }
    }
  }

  /** Returns if the server has no such stream, and throws once it refuses one for good. */
  async #keepListening(call: Call, opened: (isOpen: boolean) => void): Promise<void> {
    const position: Position = {}
    for (let failures = 0, isFirst = true, wasOpen = false; ; isFirst = false) {
      call.options.background = !this.#inbox.isWatched
      try {
        const response = await call.wait(this.#get(call, position))
        const openedAt = performance.now()
        wasOpen = true
        opened(true)
        if (!isFirst) this.#inbox.resumed()
        await this.#read(response, position)
        if (performance.now() - openedAt > HEALTHY_STREAM_MS) failures = 0
      } catch (error) {
        const status = statusOf(error)
        // A 404 may as well come from a server that has no route for GET.
        if (status === 404) await this.#inbox.checkSession()
        call.throwIfFailed()
        if (!wasOpen && NO_STREAM.includes(status)) return opened(false)
        // A listener who came meanwhile is worth a sign-in.
        if (call.options.background && this.#inbox.isWatched) continue
        // 409: the server has not yet seen the last stream end.
        if (!isTransient(error) && status !== 409) {
          if (position.lastEventId === undefined || status === 401 || status === 403) throw error
          position.lastEventId = undefined
        }
      }
      await call.sleep(Math.max(position.retryMs ?? 0, backoffMs(failures++)))
    }
  }

  async #get(call: Call, { lastEventId }: Position): Promise<HttpResponse> {
    const resume = lastEventId === undefined ? undefined : { 'last-event-id': lastEventId }
    const response = await this.#send('GET', call, undefined, resume)
    if (isEventStream(response)) return response
    throw (await readRefusal(response, this.#http, call)).error
  }

  async #read(response: HttpResponse, position: Position, outgoing?: Outgoing): Promise<void> {
    const inbox = this.#inbox
    let grace: ReturnType<typeof setTimeout> | undefined
    const giveUp =
      outgoing &&
      ((): void => {
        outgoing.fail(tooLarge(inbox.messageBytes))
        response.drop()
      })
    await readEvents(response, inbox.messageBytes, position, {
      event(data, type): void {
        if (type === 'message') inbox.receive(data, outgoing)
        // Dropping the stream at once would cost its socket.
        if (outgoing?.settled) grace ??= setTimeout(() => response.drop(), GRACE_MS)
      },
      overflowing: giveUp,
      oversized: giveUp ?? ((id) => inbox.oversized(id)),
    })
    clearTimeout(grace)
  }

  #lost(response: HttpResponse): ClientError | undefined {
    if (response.status !== 404 || this.#session === undefined) return undefined
    const error = new ClientError('session-lost', `${this.#http.name} no longer knows the session.`, { status: 404 })
    response.drop()
    this.#isLost = true
    this.#standing?.fail(error)
    this.#inbox.retire()
    return error
  }
}

/** What a call's latest request carried, as text to compare. A DPoP proof is new each time, and so is left out. */
function credentialsOf({ credentials }: Call): string {
  return JSON.stringify({ ...credentials, dpop: undefined })
}

/** `Call.sleep` would take the place of the wait for the response, which goes on meanwhile. */
function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer)
      signal.removeEventListener('abort', wake)
      resolve()
    }
    const timer = setTimeout(wake, Math.min(ms, LONGEST_TIMER_MS))
    signal.addEventListener('abort', wake)
  })
}

import type { Connection, Receiver } from '../protocol/connection.ts'
import { exceedsBytes, parseJson, sniffId, tooLarge } from '../protocol/json.ts'
import { encodeError, idOf, isRequest, type JsonRpcRequest, type RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { toProtocolError } from './errors.ts'
import { negotiate } from './legacy/handshake.ts'
import { isInitialize, type ReceivedMessage, toReceivedMessage } from './legacy/receive.ts'
import { type LegacySession, localSession } from './legacy/session-record.ts'
import { SessionStream } from './legacy/session-stream.ts'
import { claimsModern, type MessageOrigin, modernClient, modernMeta } from './request/client-context.ts'
import type { Responder } from './request/responder.ts'
import { OpenTransport } from './request/transport.ts'
import { WorkTracker } from './request/work.ts'
import type { Server } from './server.ts'
import { inBackground } from './sessions/backends.ts'

/** The options of `registry.connect`. */
export interface ConnectOptions {
  /** Who is at the other end. With none, items that have scopes are refused. */
  principal?: Principal | undefined
  /** How long calls in flight get to finish when the connection closes. Default: 5,000. */
  drainMs?: number | undefined
}

export const CONNECT_OPTIONS: OptionNames<ConnectOptions> = { principal: true, drainMs: true }

/** @internal The server's end of one connection that carries both eras' messages as text: stdio, or a client in process. */
export class ServerConnection implements Connection {
  readonly #server: Server
  readonly #receiver: Receiver
  readonly #origin: MessageOrigin
  readonly #transport: OpenTransport
  readonly #drainMs: number
  readonly #tracker = new WorkTracker()
  /** Modern requests use it too, as the name under which they can be cancelled. */
  readonly #session: LegacySession = localSession()
  readonly #responder: Responder
  #inbox: string[] = []
  #closed: Promise<void> | undefined

  constructor(server: Server, receiver: Receiver, options: ConnectOptions = {}) {
    checkOptions('connect()', options, CONNECT_OPTIONS)
    const tracker = this.#tracker
    this.#server = server
    this.#receiver = receiver
    const { id } = this.#session
    const transport = new OpenTransport({ isHttp: false, isLocal: true }, server.report)
    this.#transport = transport
    this.#origin = { principal: options.principal, remoteAddress: id, isHttp: false, transport, connectionId: id }
    this.#drainMs = options.drainMs ?? 5000
    this.#responder = {
      streams: true,
      get closing() {
        return tracker.closing
      },
      send: (text) => receiver.message(text),
      end: (text) => void (text === undefined || receiver.message(text)),
      track: (work) => server.legacy.relay.track(this.#session, work, tracker),
    }
  }

  /** Takes one message from the client. */
  send(text: string): void {
    // A client in this process may react to a message before the call that sent it can be found, to cancel it say.
    if (this.#inbox.push(text) > 1) return
    try {
      for (const next of this.#inbox) this.#receive(next)
    } finally {
      this.#inbox = []
    }
  }

  refuse(id: RequestId | undefined, thrown: unknown): void {
    const error = toProtocolError(thrown, this.#server.report)
    this.#server.log?.({ origin: this.#origin, outcome: 'refused', error: { code: error.code } })
    // An answer has no response to carry the error, so the call that waits for it gets that.
    const isAnswer = this.#server.legacy.relay.questions.answer(this.#session.key, { jsonrpc: '2.0', id, error })
    if (!isAnswer) this.#responder.end(encodeError(id, error))
  }

  /** The client will send nothing more. Calls in flight still get their answers out. */
  close(): Promise<void> {
    this.#closed ??= (async () => {
      const drained = this.#tracker.drain(this.#drainMs)
      this.#server.legacy.relay.questions.fail('the connection is closing.', this.#session)
      await drained
      await this.#transport.close()
      this.#receiver.closed()
    })()
    return this.#closed
  }

  #receive(text: string): void {
    const { limits, dispatcher, revisions } = this.#server
    const { messageBytes, depth } = limits
    let value: unknown
    try {
      if (exceedsBytes(text, messageBytes)) throw tooLarge(messageBytes)
      value = parseJson(text, depth)
      const received = toReceivedMessage(value)
      if (!this.#isModern(received)) this.#receiveLegacy(received)
      else
        dispatcher.dispatch(
          modernClient(revisions, this.#origin, modernMeta(received), text),
          received,
          this.#responder,
        )
    } catch (error) {
      this.refuse(value === undefined ? sniffId(text) : idOf(value), error)
    }
  }

  #isModern(received: ReceivedMessage): received is JsonRpcRequest {
    if (Array.isArray(received) || !isRequest(received)) return false
    if (claimsModern(received)) return true
    return !this.#session.value.handshake && received.method !== 'initialize' && received.method !== 'ping'
  }

  #receiveLegacy(received: ReceivedMessage): void {
    if (isInitialize(received)) this.#beginSession(received)
    const answering = this.#server.legacy.receive(this.#origin, this.#session, received, this.#responder)
    if (answering instanceof Promise) inBackground(() => answering)
  }

  /** The handshake counts from now, not from when middleware lets it through: scripts pipe in more without waiting. */
  #beginSession({ params }: JsonRpcRequest): void {
    const handshake = negotiate(this.#server.revisions, params ?? {})
    this.#session.update((record) => ({ ...record, handshake }))
    this.#listen()
  }

  /** A client cannot reopen its share of a connection, so whenever that ends or fails to start, we do. */
  #listen(): void {
    if (this.#tracker.closing || this.#server.legacy.relay.streams.has(this.#session.key)) return
    let delayMs = 0
    const stream = new SessionStream(this.#server.legacy, this.#origin, this.#session, this.#tracker, {
      write: (text) => this.#receiver.message(text),
      end: () => void setTimeout(() => this.#listen(), delayMs).unref?.(),
    })
    stream.start(this.#session.id).catch(() => {
      delayMs = 1000
      stream.stop()
    })
  }
}

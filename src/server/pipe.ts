import type { Connection, Receiver } from '../protocol/connection.ts'
import { exceedsBytes, parseJson, sniffId, tooLarge } from '../protocol/json.ts'
import { encodeError, idOf, isRequest, type JsonRpcRequest, type RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import type { Core } from './core.ts'
import { dispatch } from './dispatch.ts'
import { type Incoming, isInitialize, receive, toIncoming } from './legacy/receive.ts'
import { type LegacySession, localSession, negotiate } from './legacy/session.ts'
import { SessionStream } from './legacy/session-stream.ts'
import { toProtocolError } from './outcome.ts'
import { claimsModern, modernMeta, modernPeer, type Sender } from './peer.ts'
import { type Reply, Running } from './reply.ts'
import { inBackground } from './shared-state.ts'

export interface ConnectOptions {
  /** Who is at the other end. With none, items that have scopes are refused. */
  principal?: Principal
  /** How long calls in flight get to finish when the connection closes. Default: 5,000. */
  drainMs?: number
}

/** The server's end of one connection that carries both eras' messages as text: stdio, or a client in process. */
export class Pipe implements Connection {
  readonly #core: Core
  readonly #receiver: Receiver
  readonly #sender: Sender
  readonly #drainMs: number
  readonly #running = new Running()
  /** Modern requests use it too, as the name under which they can be cancelled. */
  readonly #session: LegacySession = localSession()
  readonly #reply: Reply
  #inbox: string[] = []
  #closed: Promise<void> | undefined

  constructor(core: Core, receiver: Receiver, { principal, drainMs = 5000 }: ConnectOptions = {}) {
    core.serving = true
    this.#core = core
    this.#receiver = receiver
    this.#sender = { principal, remoteAddress: this.#session.id, isPiped: true }
    this.#drainMs = drainMs
    const running = this.#running
    this.#reply = {
      streams: true,
      get closing() {
        return running.closing
      },
      send: (text) => receiver.message(text),
      end: (text) => void (text === undefined || receiver.message(text)),
      track: (work) => core.relay.track(this.#session, work, running),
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
    const error = toProtocolError(thrown, this.#core)
    // An answer has no response to carry the error, so the call that waits for it gets that.
    const isAnswer = this.#core.relay.questions.answer(this.#session.key, { jsonrpc: '2.0', id, error })
    if (!isAnswer) this.#reply.end(encodeError(id, error))
  }

  /** The client will send nothing more. Calls in flight still get their answers out. */
  close(): Promise<void> {
    this.#closed ??= (async () => {
      const drained = this.#running.drain(this.#drainMs)
      this.#core.relay.questions.fail('the connection is closing.', this.#session)
      await drained
      this.#receiver.closed()
    })()
    return this.#closed
  }

  #receive(text: string): void {
    const { messageBytes, depth } = this.#core.limits
    let value: unknown
    try {
      if (exceedsBytes(text, messageBytes)) throw tooLarge(messageBytes)
      value = parseJson(text, depth)
      const incoming = toIncoming(value)
      if (!this.#isModern(incoming)) this.#receiveLegacy(incoming)
      else dispatch(this.#core, modernPeer(this.#core, this.#sender, modernMeta(incoming), text), incoming, this.#reply)
    } catch (error) {
      this.refuse(value === undefined ? sniffId(text) : idOf(value), error)
    }
  }

  #isModern(incoming: Incoming): incoming is JsonRpcRequest {
    if (Array.isArray(incoming) || !isRequest(incoming)) return false
    if (claimsModern(incoming)) return true
    return !this.#session.value.handshake && incoming.method !== 'initialize' && incoming.method !== 'ping'
  }

  #receiveLegacy(incoming: Incoming): void {
    if (isInitialize(incoming)) this.#beginSession(incoming)
    const received = receive(this.#core, this.#sender, this.#session, incoming, this.#reply)
    if (received instanceof Promise) inBackground(() => received)
  }

  /** The handshake counts from now, not from when middleware lets it through: scripts pipe in more without waiting. */
  #beginSession({ params }: JsonRpcRequest): void {
    const core = this.#core
    const handshake = negotiate(core, params ?? {})
    this.#session.update((record) => ({ ...record, handshake }))
    this.#listen()
  }

  /** A client cannot reopen its share of a connection, so whenever that ends or fails to start, we do. */
  #listen(): void {
    if (this.#running.closing || this.#core.relay.streams.has(this.#session.key)) return
    let delayMs = 0
    const stream = new SessionStream(this.#core, this.#sender.principal, this.#session, this.#running, {
      write: (text) => void this.#receiver.message(text),
      end: () => void setTimeout(() => this.#listen(), delayMs).unref?.(),
    })
    stream.start(this.#session.id).catch(() => {
      delayMs = 1000
      stream.stop()
    })
  }
}

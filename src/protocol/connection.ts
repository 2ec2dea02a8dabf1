import type { Awaitable } from '../runtime/awaitable.ts'
import type { RequestId } from './messages.ts'

/** One end of a two-way line that carries JSON-RPC messages as text. */
export interface Connection {
  send(text: string): void
  close(): Awaitable<void>
}

/** Takes what comes from the other end. `message` may be called before `send` has returned. */
export interface Receiver {
  /** A promise asks the sender to hold back until it resolves. */
  message(text: string): Awaitable<void>
  /** The other end is gone. */
  closed(reason?: Error): void
  /** The largest message that is wanted. A line that reads bytes need keep no more than this. */
  readonly messageBytes?: number
  /** Such a line dropped a larger one, whose id is given if it could be told. */
  oversized?(id: RequestId | undefined): void
}

/** Anything that a client reaches without HTTP: a registry in the same process, or a program over stdio. */
export interface Connectable {
  connect(receiver: Receiver): Awaitable<Connection>
}

// What dispatch needs from a transport.
import type { ProtocolError } from '../../protocol/errors.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { PendingWork } from './work.ts'

/** The way back to the client for one request. */
export interface Responder {
  /** Whether anything can go ahead of the response. */
  readonly streams: boolean
  /** The transport is shutting down, and takes no new request. */
  readonly closing: boolean
  /** The client has hung up, though it may come back for the rest. */
  readonly gone?: boolean
  /**
   * Sends a notification or a question. A promise means that the client is behind, and resolves when it is not.
   * `canWait` says that nothing depends on the message, so it may be kept for a moment, to go out with the response.
   */
  send(text: string, canWait?: boolean): Awaitable<void>
  /** Sends the response, or none for a cancelled request. `error` is the one that `text` holds, if any. */
  end(text?: string, error?: ProtocolError): void
  /** Lets the client cancel the work and shutting down wait for it, until the returned function is called. */
  track(work: PendingWork): () => void
  /** Drops the connection, where the client can come back for the rest. */
  disconnect?(): void
}

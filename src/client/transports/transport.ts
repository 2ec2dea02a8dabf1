import type { RequestId } from '../../protocol/messages.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Operation } from '../operations/operation.ts'

/** A request that awaits its response. */
export interface OutgoingRequest {
  readonly id: number
  readonly method: string
  readonly text: string
  readonly operation: Operation
  /** The parts of it that modern HTTP repeats in headers. */
  readonly mirrored: Record<string, string> | undefined
  readonly settled: boolean
  fail(error: unknown): void
}

/** Takes what a transport receives. */
export interface Inbox {
  /** The revision in use or on trial; none until a legacy handshake has named it. */
  readonly revision: Revision | undefined
  readonly messageBytes: number
  /** Whether the user is listening for notifications. */
  readonly isWatched: boolean
  /**
   * `origin` is the request on whose own stream the text came. A stray line or error there is returned: it is the
   * request's outcome only if no response follows.
   */
  receive(text: string, origin?: OutgoingRequest): Error | undefined
  /** Shows a message to `onTraffic`. */
  trace(direction: 'received', text: string): void
  /** A message went past `messageBytes` and was dropped. */
  oversized(id: RequestId | undefined): void
  /** Notifications may have been missed, and now arrive again. */
  resumed(): void
  /** The server refuses to send notifications any longer. */
  silenced(error: unknown): void
  /** Finds out whether the session still exists. */
  checkSession(): Promise<unknown>
  /** The session is gone. Requests in flight still get their own outcome. */
  retire(reason: Error): void
  /** The connection is gone, and with it every request in flight. */
  close(error: Error): unknown
}

/** How long to wait for a notification stream, since some servers send its headers only with the first event. */
export const STREAM_OPEN_MS = 1000

export interface Transport {
  readonly isHttp: boolean
  /** Each request has a connection of its own, which carries headers and can be dropped. */
  readonly perRequest: boolean
  request(request: OutgoingRequest): void
  /** Sends a notification or a response. */
  post(text: string, operation: Operation): Awaitable<void>
  /** Opens the way for messages that belong to no request, and tells whether the server has one. */
  listen(): Awaitable<boolean>
  close(): Awaitable<void>
}

import type { Awaitable } from '../../runtime/awaitable.ts'

/** A notification for a stream. Sent to many streams, one object is serialized once, so never change it in place. */
export interface StreamedNotification {
  readonly method: string
  readonly params?: object | undefined
}

/** A request that `ex.openStream` has kept open. */
export interface NotificationStream {
  /** Sends a notification, with the request's id as its subscription id. Await it to let a slow client keep up. */
  send(notification: StreamedNotification): Awaitable<void>
  /** Ends the stream with an empty result. */
  stop(): void
  /** Calls the listener when the stream has ended, whichever side ended it. The listener must not throw. */
  onEnd(listener: () => void): void
}

import { encodeNotification } from '../../protocol/messages.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Responder } from './responder.ts'

/** Notifications that a handler does not await are dropped once its client is this far behind. */
const MOST_UNREAD_CHARS = 16 * 1024 * 1024

/** The progress and log messages of one request, which go ahead of its response. */
export class RequestNotifications {
  #lastProgress = Number.NEGATIVE_INFINITY
  #unreadChars = 0

  /** Says whether a value of progress is higher than any before it, and so is worth sending. */
  advanceTo(progress: number): boolean {
    if (progress <= this.#lastProgress) return false
    this.#lastProgress = progress
    return true
  }

  /** A promise means that the client is behind, and resolves when it is not. */
  send(responder: Responder, method: string, params: object): Awaitable<void> {
    if (!responder.streams || this.#unreadChars > MOST_UNREAD_CHARS) return
    const text = encodeNotification(method, params)
    const behind = responder.send(text, true)
    if (!behind) return
    if (this.#unreadChars === 0) void behind.then(() => this.#caughtUp())
    this.#unreadChars += text.length
    return behind
  }

  #caughtUp(): void {
    this.#unreadChars = 0
  }
}

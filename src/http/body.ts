import { invalidRequest, type ProtocolError, unavailable } from '../protocol/errors.ts'
import { exceedsBytes, holdsRoundedNumber, tooLarge, writeJson } from '../protocol/json.ts'
import { Gathered } from '../runtime/bytes.ts'
import type { FairLimit } from '../runtime/fair-limit.ts'
import type { BodySink } from './adapter.ts'

/** A body up to this size is always taken, so that small requests are served whatever others are uploading. */
const SMALL_BYTES = 65_536

/** How many bodies of the largest size may be half received at once. */
export const LARGE_BODIES = 16

/** The bytes of large bodies that one endpoint has received and not yet parsed, and whose this body is. */
export interface Uploads {
  readonly limit: FairLimit | undefined
  holder(): string
}

export interface BodyListener {
  received(text: string): void
  refuse(error: ProtocolError): void
}

/** Collects one request's body within the limits. */
export class Body implements BodySink {
  readonly #limit: number
  readonly #uploads: Uploads
  readonly #listener: BodyListener
  #body: Gathered | undefined = new Gathered()
  #counted = 0

  constructor(limit: number, uploads: Uploads, listener: BodyListener) {
    this.#limit = limit
    this.#uploads = uploads
    this.#listener = listener
  }

  chunk(bytes: Uint8Array): boolean {
    if (!this.#body) return false
    const length = this.#body.length + bytes.length
    if (length > this.#limit) return this.#refuse(tooLarge(this.#limit))
    this.#body.add(bytes)
    if (length <= SMALL_BYTES) return true
    const { limit, holder } = this.#uploads
    if (limit && !limit.admits(holder())) {
      return this.#refuse(
        unavailable(
          `Your share of the uploads in progress, which may hold ${LARGE_BODIES} times limits.messageBytes, is taken.`,
        ),
      )
    }
    limit?.add(holder(), length - this.#counted)
    this.#counted = length
    return true
  }

  end(): void {
    const body = this.#body
    this.abort()
    if (body) this.#listener.received(body.take())
  }

  whole(body: unknown): void {
    if (body instanceof Uint8Array) {
      if (this.chunk(body)) this.end()
      return
    }
    // A parsed body becomes text again, so that it meets the same limits as any other.
    let text: string
    let isRounded: boolean
    try {
      isRounded = holdsRoundedNumber(body)
      text = typeof body === 'string' ? body : (writeJson(body) ?? '')
    } catch {
      this.#refuse(invalidRequest('The message nests deeper than limits.depth.'))
      return
    }
    if (isRounded) {
      const fix = 'Send it as text, or have the server mount the handler before its JSON body parser.'
      this.#refuse(invalidRequest(`The message has a number that a body parser may have rounded. ${fix}`))
      return
    }
    if (exceedsBytes(text, this.#limit)) this.#refuse(tooLarge(this.#limit))
    else this.#listener.received(text)
  }

  abort(): void {
    if (this.#counted > 0) this.#uploads.limit?.remove(this.#uploads.holder(), this.#counted)
    this.#counted = 0
    this.#body = undefined
  }

  #refuse(error: ProtocolError): false {
    this.abort()
    this.#listener.refuse(error)
    return false
  }
}

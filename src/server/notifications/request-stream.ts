import { invalidRequest } from '../../protocol/errors.ts'
import { writeJson } from '../../protocol/json.ts'
import { notificationTemplate } from '../../protocol/json-text.ts'
import { encodeError, encodeResult, type RequestId } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { type Fields, type Implementation, META } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { type Report, toProtocolError } from '../errors.ts'
import { OPEN_STREAM } from '../request/outcome.ts'
import type { Responder } from '../request/responder.ts'
import type { NotificationStream, StreamedNotification } from '../request/stream.ts'
import type { PendingWork } from '../request/work.ts'
import type { SlotHolder, StreamSlots } from './stream-slots.ts'

export const LONGEST_KEY = 2048

/** What all of a server's streams share. */
export interface StreamServices {
  readonly slots: StreamSlots
  readonly info: Implementation
}

/** A notification is serialized once for all the streams that send it. */
const templates = new WeakMap<StreamedNotification, (id: RequestId) => string>()

/** A request that stays open for notifications. It keeps nothing of the request but its id, since thousands may sit idle. */
export class RequestStream implements NotificationStream, SlotHolder, PendingWork {
  readonly id: RequestId
  readonly principal: Principal | undefined
  readonly holder: string
  readonly #services: StreamServices
  readonly #untrack: () => void
  #responder: Responder | undefined
  #endListeners: (() => void)[] | undefined

  /** Throws if the caller has their share of `limits.streams` already. */
  constructor(services: StreamServices, id: RequestId, who: Omit<SlotHolder, 'expire'>, responder: Responder) {
    this.id = id
    this.principal = who.principal
    this.holder = who.holder
    this.#services = services
    this.#responder = responder
    services.slots.take(this)
    this.#untrack = responder.track(this)
  }

  get endless(): boolean {
    return true
  }

  send(notification: StreamedNotification): Awaitable<void> {
    let textFor = templates.get(notification)
    if (!textFor) {
      textFor = notificationTemplate(notification.method, (notification.params ?? {}) as Fields, META.subscriptionId)
      templates.set(notification, textFor)
    }
    return this.#responder?.send(textFor(this.id))
  }

  onEnd(listener: () => void): void {
    if (this.#responder) this.#endListeners = [...(this.#endListeners ?? []), listener]
    else listener()
  }

  cancel(): void {
    this.#end(undefined)
  }

  expire(): void {
    this.stop()
  }

  stop(): void {
    const { name, version } = this.#services.info
    const _meta = { [META.subscriptionId]: this.id, [META.serverInfo]: { name, version } }
    this.#end(encodeResult(this.id, writeJson({ resultType: 'complete', _meta })))
  }

  /** Lets go of what the stream holds, just before its response ends. */
  protected release(): void {
    for (const listener of this.#endListeners ?? []) listener()
  }

  #end(text: string | undefined): void {
    const responder = this.#responder
    if (!responder) return
    this.#responder = undefined
    this.#services.slots.release(this)
    this.#untrack()
    this.release()
    responder.end(text)
  }
}

/** Throws for a request that cannot become a stream. */
export function checkStreamable(id: RequestId, responder: Responder | undefined): void {
  if (String(id).length > LONGEST_KEY) {
    throw invalidRequest(`Every notification repeats this request's id, so keep it within ${LONGEST_KEY} characters.`)
  }
  if (responder?.streams === false) throw invalidRequest('To listen, accept text/event-stream.', 406)
}

/** The result that hands a request's responder to `open`. What that throws becomes the response. */
export function streamResult(id: RequestId, report: Report, open: (responder: Responder) => void): object {
  return {
    [OPEN_STREAM](responder: Responder): void {
      try {
        open(responder)
      } catch (thrown) {
        const error = toProtocolError(thrown, report)
        responder.end(encodeError(id, error), error)
      }
    },
  }
}

import { invalidParams } from '../../protocol/errors.ts'
import { writeJson } from '../../protocol/json.ts'
import { notificationTemplate } from '../../protocol/json-text.ts'
import { encodeResult, type RequestId } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { type Implementation, META } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Responder } from '../request/responder.ts'
import type { PendingWork } from '../request/work.ts'
import { type Listener, type Listeners, watchesTooMuch } from './listeners.ts'
import type { Notice } from './notice.ts'
import type { SlotHolder, StreamSlots } from './stream-slots.ts'
import type { Unsubscribing } from './unsubscribing.ts'

export const LONGEST_KEY = 2048

/** Subscriptions are held for as long as their stream or session, so their number and length are both bounded. */
export function checkSubscriptions(keys: readonly string[], limit: number): void {
  if (keys.length > limit) throw invalidParams(`That is more than limits.subscriptions (${limit}) to watch.`)
  if (keys.some((key) => key.length > LONGEST_KEY)) {
    throw invalidParams(`A URI or id longer than ${LONGEST_KEY} characters cannot be watched.`)
  }
}

/** What all of a server's subscriptions share. */
export interface SubscriptionServices {
  readonly listeners: Listeners
  readonly slots: StreamSlots
  readonly info: Implementation
}

/** The notice that was sent last. It is serialized once for all the listeners that get it in a row. */
let last: { notice: Notice; textFor(id: RequestId): string } | undefined

/** An open `subscriptions/listen`. It keeps nothing of the request but its id, since thousands may sit idle. */
export class Subscription implements Listener, SlotHolder, PendingWork {
  readonly id: RequestId
  readonly principal: Principal | undefined
  readonly tenant: string | undefined
  readonly connectionId: string | undefined
  readonly holder: string
  readonly interests: readonly string[]
  readonly #services: SubscriptionServices
  readonly #responder: Responder
  readonly #untrack: () => void
  readonly #unsubscribing: Unsubscribing | undefined

  constructor(
    services: SubscriptionServices,
    id: RequestId,
    who: Omit<Listener, 'deliver' | 'stop'>,
    responder: Responder,
    unsubscribing: Unsubscribing,
  ) {
    this.id = id
    this.principal = who.principal
    this.tenant = who.tenant
    this.connectionId = who.connectionId
    this.holder = who.holder
    this.interests = who.interests
    this.#services = services
    this.#responder = responder
    if (unsubscribing.isWanted) this.#unsubscribing = unsubscribing
    if (!services.listeners.hasRoomFor(this.holder, this.interests)) throw watchesTooMuch()
    services.slots.take(this)
    this.#untrack = responder.track(this)
    services.listeners.add(this)
  }

  get endless(): boolean {
    return true
  }

  deliver(notice: Notice): Awaitable<void> {
    if (last?.notice !== notice) {
      last = { notice, textFor: notificationTemplate(notice.method, notice.params ?? {}, META.subscriptionId) }
    }
    return this.#responder.send(last.textFor(this.id))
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

  #end(text: string | undefined): void {
    if (!this.#services.slots.release(this)) return
    this.#services.listeners.remove(this)
    this.#untrack()
    this.#unsubscribing?.end()
    this.#responder.end(text)
  }
}

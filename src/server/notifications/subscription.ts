import { invalidParams } from '../../protocol/errors.ts'
import type { RequestId } from '../../protocol/messages.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Responder } from '../request/responder.ts'
import { type Listener, type Listeners, watchesTooMuch } from './listeners.ts'
import type { Notice } from './notice.ts'
import { LONGEST_KEY, RequestStream, type StreamServices } from './request-stream.ts'
import type { Unsubscribing } from './unsubscribing.ts'

/** Subscriptions are held for as long as their stream or session, so their number and length are both bounded. */
export function checkSubscriptions(keys: readonly string[], limit: number): void {
  if (keys.length > limit) throw invalidParams(`That is more than limits.subscriptions (${limit}) to watch.`)
  if (keys.some((key) => key.length > LONGEST_KEY)) {
    throw invalidParams(`A URI or id longer than ${LONGEST_KEY} characters cannot be watched.`)
  }
}

/** What all of a server's subscriptions share. */
export interface SubscriptionServices extends StreamServices {
  readonly listeners: Listeners
}

/** An open `subscriptions/listen`. */
export class Subscription extends RequestStream implements Listener {
  readonly tenant: string | undefined
  readonly connectionId: string | undefined
  readonly interests: readonly string[]
  readonly #listeners: Listeners
  readonly #unsubscribing: Unsubscribing | undefined

  constructor(
    services: SubscriptionServices,
    id: RequestId,
    who: Omit<Listener, 'deliver' | 'stop'>,
    responder: Responder,
    unsubscribing: Unsubscribing,
  ) {
    if (!services.listeners.hasRoomFor(who.holder, who.interests)) throw watchesTooMuch()
    super(services, id, who, responder)
    this.tenant = who.tenant
    this.connectionId = who.connectionId
    this.interests = who.interests
    this.#listeners = services.listeners
    if (unsubscribing.isWanted) this.#unsubscribing = unsubscribing
    services.listeners.add(this)
  }

  deliver(notice: Notice): Awaitable<void> {
    return this.send(notice)
  }

  protected override release(): void {
    this.#listeners.remove(this)
    this.#unsubscribing?.end()
  }
}

// The server's view of its backends: any failure is reported once and becomes a 503, which ends no session.

import { ProtocolError, unavailable } from '../../protocol/errors.ts'
import { type Awaitable, adopt, andThen, attempt } from '../../runtime/awaitable.ts'
import { mayOutlastRequest } from '../../runtime/background.ts'
import type { Hub, HubListener } from '../../state/hub.ts'
import type { SessionStore } from '../../state/session-store.ts'
import type { Report } from '../errors.ts'

/** What workers share. */
export interface Backends {
  readonly store: SessionStore
  readonly hub: Hub
}

/** Backends that pass each call to whatever `target` holds at the time, inside `around`. */
function forward(target: Backends, around: <T>(what: string, step: () => Awaitable<T>) => Awaitable<T>): Backends {
  return {
    store: {
      create: (...args) => around('session store', () => target.store.create(...args)),
      get: (key) => around('session store', () => target.store.get(key)),
      touch: (key, ttlMs) => around('session store', () => target.store.touch(key, ttlMs)),
      compareAndSet: (...args) => around('session store', () => target.store.compareAndSet(...args)),
      delete: (key) => around('session store', () => target.store.delete(key)),
    },
    hub: {
      publish: (...args) => around('hub', () => target.hub.publish(...args)),
      head: () => around('hub', () => target.hub.head()),
      read: (...args) => around('hub', () => target.hub.read(...args)),
      subscribe: (topic, listener) => around('hub', () => target.hub.subscribe(topic, listener)),
    },
  }
}

export function guardBackends(backends: Backends, report: Report): Backends {
  return forward(backends, (what, step) =>
    attempt(
      () => adopt(step()),
      (error) => {
        // A backend's own refusal, such as that of a full store, is no outage.
        if (error instanceof ProtocolError) throw error
        throw unavailable(`The server's ${what} is unavailable (error ${report(error)}). Try again shortly.`)
      },
    ),
  )
}

/** The backends that a registry lends its extensions. When it is mounted, they become those of the outer registry. */
export class LentBackends implements Backends {
  readonly store: SessionStore
  readonly hub: Hub
  readonly #target: { store: SessionStore; hub: Hub }
  readonly #subscriptions = new Set<{ topic: string; listener: HubListener; stop: Awaitable<() => void> }>()

  constructor(own: Backends) {
    this.#target = { ...own }
    const { store, hub } = forward(this.#target, (_what, step) => step())
    this.store = store
    this.hub = { ...hub, subscribe: (topic, listener) => this.#subscribe(topic, listener) }
  }

  moveTo({ store, hub }: Backends): void {
    Object.assign(this.#target, { store, hub })
    for (const subscription of this.#subscriptions) {
      const { topic, listener, stop } = subscription
      inBackground(() => andThen(stop, (stop) => stop()))
      inBackground(() => {
        subscription.stop = hub.subscribe(topic, listener)
        return subscription.stop
      })
    }
  }

  #subscribe(topic: string, listener: HubListener): Awaitable<() => void> {
    const subscription = { topic, listener, stop: this.#target.hub.subscribe(topic, listener) }
    this.#subscriptions.add(subscription)
    const end = (): void => {
      if (this.#subscriptions.delete(subscription)) inBackground(() => andThen(subscription.stop, (stop) => stop()))
    }
    attempt<unknown>(() => subscription.stop, end)
    return andThen(subscription.stop, () => end)
  }
}

/** Runs a step on a guarded backend that nobody waits for. Its failure has been reported already. */
export function inBackground(step: () => Awaitable<unknown>): void {
  mayOutlastRequest(attempt(step, () => undefined))
}

/** Gives a function that subscribes for good when first called, and from then on returns at once. */
export function followOnDemand(hub: Hub, topic: string, listener: HubListener): () => Awaitable<void> {
  let live = false
  let starting: Awaitable<void>
  const subscribe = (): Awaitable<void> =>
    andThen(hub.subscribe(topic, listener), () => {
      live = true
    })
  return () => {
    if (live) return
    starting ??= attempt(subscribe, (error) => {
      starting = undefined
      throw error
    })
    return starting
  }
}

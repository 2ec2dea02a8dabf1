// The server's view of its backends: any failure is reported once and becomes a 503, which ends no session.

import { unavailable } from '../protocol/errors.ts'
import { type Awaitable, adopt, andThen, attempt } from '../runtime/awaitable.ts'
import type { Hub, HubListener } from '../state/hub.ts'
import type { SessionStore } from '../state/session-store.ts'

export type Report = (error: unknown) => string

function guard(what: string, report: Report): <T>(step: () => Awaitable<T>) => Awaitable<T> {
  const fail = (error: unknown): never => {
    throw unavailable(`The server's ${what} is unavailable (error ${report(error)}). Try again shortly.`)
  }
  return (step) => attempt(() => adopt(step()), fail)
}

export function guardStore(store: SessionStore, report: Report): SessionStore {
  const guarded = guard('session store', report)
  return {
    create: (key, value, ttlMs) => guarded(() => store.create(key, value, ttlMs)),
    get: (key) => guarded(() => store.get(key)),
    touch: (key, ttlMs) => guarded(() => store.touch(key, ttlMs)),
    compareAndSet: (...write) => guarded(() => store.compareAndSet(...write)),
    delete: (key) => guarded(() => store.delete(key)),
  }
}

export function guardHub(hub: Hub, report: Report): Hub {
  const guarded = guard('hub', report)
  return {
    publish: (topic, data) => guarded(() => hub.publish(topic, data)),
    head: () => guarded(() => hub.head()),
    read: (topic, after) => guarded(() => hub.read(topic, after)),
    subscribe: (topic, listener) => guarded(() => hub.subscribe(topic, listener)),
  }
}

/** Runs a step on a guarded backend that nobody waits for. Its failure has been reported already. */
export function inBackground(step: () => Awaitable<unknown>): void {
  attempt(step, () => undefined)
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

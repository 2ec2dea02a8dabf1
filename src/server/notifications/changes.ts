import { type ProtocolError, unavailable } from '../../protocol/errors.ts'
import type { Principal } from '../../protocol/principal.ts'
import { FILTERED_NOTIFICATIONS, type Fields } from '../../protocol/types.ts'
import { type Awaitable, attempt } from '../../runtime/awaitable.ts'
import { CAPABILITY, hasScopes } from '../catalog/catalog.ts'
import type { Item } from '../catalog/item.ts'
import type { Core } from '../core.ts'
import { followOnDemand, inBackground } from '../shared-state.ts'

export const CHANGES_TOPIC = 'changes'
export const RESOURCE_UPDATED = FILTERED_NOTIFICATIONS.resourceSubscriptions
export const LIST_CHANGES: readonly string[] = Object.values(FILTERED_NOTIFICATIONS).filter(
  (method) => method !== RESOURCE_UPDATED,
)

const RETRY_MS = 1000
/** How many unsent changes, and how many changed items with `visible`, are remembered. */
const REMEMBERED = 10_000
/** What all streams watch may take the room of this many messages. A stream that watches little is always taken. */
const WATCHED_MESSAGES = 16
const LITTLE_BYTES = 8192
const INTEREST_OVERHEAD_BYTES = 256

/** Narrows who hears a notification. Left out: everybody who may see its subject. */
export interface Audience {
  /** One tenant. `null` is the callers that have none. */
  readonly namespace?: string | null
  /** One caller, by `ex.caller`. */
  readonly caller?: string
}

/** A notification on its way to every worker. */
export interface Change extends Audience {
  readonly method: string
  readonly params?: Fields
  /** Which one it is about, where listeners subscribe one by one. */
  readonly key?: string
  /** For a list change that concerns only items with `visible`: those items. */
  readonly only?: readonly string[]
}

export interface Listener {
  readonly principal: Principal | undefined
  readonly namespace: string | undefined
  readonly interests: readonly string[]
  deliver(change: Change, cursor?: string): void
  stop(): void
}

/** What a listener must have among its interests to hear a change. */
export function interestIn(method: string, key?: string): string {
  return key === undefined ? method : `${method} ${key}`
}

function bytesOf(interests: readonly string[]): number {
  return interests.reduce((bytes, { length }) => bytes + length + INTEREST_OVERHEAD_BYTES, 0)
}

export function watchesTooMuch(): ProtocolError {
  return unavailable(`The subscriptions on this worker hold ${WATCHED_MESSAGES} times limits.messageBytes already.`)
}

/** Carries change notifications through the hub, and hands them to this worker's listeners. */
export class Changes {
  /** Call before adding a listener. */
  readonly follow: () => Awaitable<void>
  readonly #core: Core
  readonly #listeners = new Map<string, Set<Listener>>()
  /** This turn's changed items by notification, so that many declarations make one change. */
  readonly #changed = new Map<string, Item[]>()
  /** Changed items that have `visible`, by their mark: that must outlive a removal, and cannot cross the hub. */
  readonly #selective = new Map<string, Item>()
  readonly #unsent = new Map<string, Change>()
  #watchedBytes = 0

  constructor(core: Core) {
    this.#core = core
    this.follow = followOnDemand(core.hub, CHANGES_TOPIC, {
      event: ({ data, cursor }) => this.#fanOut(data as Change, cursor),
      gap: () => {
        for (const listener of new Set([...this.#listeners.values()].flatMap((set) => [...set]))) this.resync(listener)
      },
    })
  }

  hasRoomFor(interests: readonly string[]): boolean {
    const bytes = bytesOf(interests)
    return bytes <= LITTLE_BYTES || this.#watchedBytes + bytes <= this.#core.limits.messageBytes * WATCHED_MESSAGES
  }

  add(listener: Listener): void {
    this.#watchedBytes += bytesOf(listener.interests)
    for (const interest of listener.interests) {
      this.#listeners.set(interest, (this.#listeners.get(interest) ?? new Set()).add(listener))
    }
  }

  remove(listener: Listener): void {
    this.#watchedBytes -= bytesOf(listener.interests)
    for (const interest of listener.interests) {
      const listeners = this.#listeners.get(interest)
      if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(interest)
    }
  }

  /** If the hub is down this fails, and the change is also sent again in the background until it is back. */
  publish(change: Change): Awaitable<void> {
    if (!this.#core.notifies) return
    return attempt(
      () => this.#core.hub.publish(CHANGES_TOPIC, change),
      (error) => {
        if (this.#unsent.size === 0) this.#retryLater()
        if (this.#unsent.size < REMEMBERED) this.#unsent.set(JSON.stringify(change), change)
        throw error
      },
    )
  }

  itemChanged(item: Item): void {
    if (!this.#core.serving) return
    if (this.#changed.size === 0) queueMicrotask(() => this.#publishChanged())
    const method = FILTERED_NOTIFICATIONS[`${CAPABILITY[item.kind]}ListChanged`]
    const items = this.#changed.get(method) ?? []
    this.#changed.set(method, items)
    items.push(item)
  }

  /** Delivers a change that is among the listener's interests, unless it is none of their business. */
  offer(listener: Listener, change: Change, cursor?: string): void {
    try {
      if (this.#concerns(listener, change)) listener.deliver(change, cursor)
    } catch (error) {
      this.#core.report(error, change.method)
    }
  }

  /** Tells a listener that may have missed something that everything it watches has changed. */
  resync(listener: Listener): void {
    const watched = interestIn(RESOURCE_UPDATED, '')
    for (const interest of listener.interests) {
      const uri = interest.slice(watched.length)
      if (interest.startsWith(watched)) this.offer(listener, { method: RESOURCE_UPDATED, key: uri, params: { uri } })
      else if (LIST_CHANGES.includes(interest)) this.offer(listener, { method: interest })
    }
    // An extension's notification cannot be made up, so its listener learns of the gap by the end of the stream.
    if (listener.interests.some((interest) => !interest.startsWith(watched) && !LIST_CHANGES.includes(interest))) {
      listener.stop()
    }
  }

  #fanOut(change: Change, cursor: string): void {
    const listeners = this.#listeners.get(interestIn(change.method, change.key))
    for (const listener of listeners ? [...listeners] : []) this.offer(listener, change, cursor)
  }

  #concerns({ principal, namespace }: Listener, change: Change): boolean {
    const { catalog, extensions } = this.#core
    if (change.namespace !== undefined && change.namespace !== (namespace ?? null)) return false
    if (change.caller !== undefined && change.caller !== this.#core.callerOf(principal)) return false
    if (change.method === RESOURCE_UPDATED) {
      const found = catalog.findResource(change.key as string, principal)
      return found !== undefined && hasScopes(found.item.options, principal)
    }
    if (change.only) {
      const items = change.only.map((mark) => this.#selective.get(mark))
      return items.some((item) => item && catalog.sees(item.options, principal))
    }
    const access = extensions.notifications.get(change.method)?.options
    return !access || (catalog.sees(access, principal) && hasScopes(access, principal))
  }

  #publishChanged(): void {
    const changed = [...this.#changed]
    this.#changed.clear()
    for (const [method, items] of changed) {
      const only = items.every(({ options }) => options.visible) ? items.map((item) => this.#remember(item)) : undefined
      inBackground(() => this.publish({ method, only }))
    }
  }

  /** The mark says which declaration under its key an item is, so workers that change alike agree on it. */
  #remember(item: Item): string {
    const markOf = (place: number): string => `${place} ${item.kind} ${item.key}`
    let place = 0
    while ((this.#selective.get(markOf(place)) ?? item) !== item) place++
    this.#selective.set(markOf(place), item)
    if (this.#selective.size > REMEMBERED) this.#selective.delete(this.#selective.keys().next().value as string)
    return markOf(place)
  }

  #retryLater(): void {
    setTimeout(async () => {
      try {
        for (const [key, change] of this.#unsent) {
          await this.#core.hub.publish(CHANGES_TOPIC, change)
          this.#unsent.delete(key)
        }
      } catch {
        this.#retryLater()
      }
    }, RETRY_MS).unref?.()
  }
}

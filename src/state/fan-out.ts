import type { HubEvent, HubListener } from './hub.ts'

interface Subscription {
  readonly listener: HubListener
  /** The log's last position when it began. Earlier events may still be on their way here, and are not for it. */
  readonly after: number
}

/** One worker's listeners, by topic. */
export class FanOut {
  readonly #topics = new Map<string, Set<Subscription>>()

  has(topic: string): boolean {
    return this.#topics.has(topic)
  }

  /** Gives the function that removes the listener again. */
  add(topic: string, listener: HubListener, after: number): () => void {
    const subscription = { listener, after }
    const subscriptions = this.#topics.get(topic) ?? new Set()
    this.#topics.set(topic, subscriptions.add(subscription))
    return () => {
      if (subscriptions.delete(subscription) && subscriptions.size === 0) this.#topics.delete(topic)
    }
  }

  deliver(topic: string, position: number, event: HubEvent): void {
    for (const { listener, after } of this.#topics.get(topic) ?? []) if (position > after) listener.event(event)
  }

  gap(): void {
    for (const subscriptions of this.#topics.values()) for (const { listener } of subscriptions) listener.gap()
  }
}

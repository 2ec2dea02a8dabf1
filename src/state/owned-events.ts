// Who gives way when a hub fills up. Every backend follows these rules.
import type { RetentionSettings } from './retention.ts'

// The constants below are parts of a hub's caps.

/** A worker looks at how full the hub is each time that it has published this much. */
export const REVIEW_EVERY = 0.05
/** Past this, the biggest owners lose events. The rest is room for what workers publish before they next look. */
const CROWDED = 0.7
/** An owner of no more than this loses events only when everybody's oldest go. */
const SMALL = 0.01

/** An event that counts against a caller's share. */
export interface OwnedEvent {
  readonly position: number
  readonly owner: string
  /** How much of the caps it takes. */
  readonly part: number
}

/** How much of the caps so many events take, by the cap that they come nearer to. */
export function partOf(retention: RetentionSettings, events: number, bytes: number): number {
  return Math.max(events / retention.maxEvents, bytes / retention.maxBytes)
}

/** The owned events that this worker has published and that the hub may still hold, oldest first. */
export class OwnedEvents<Event extends OwnedEvent> {
  #events: Event[] = []

  get isEmpty(): boolean {
    return this.#events.length === 0
  }

  add(event: Event): void {
    this.#events.push(event)
  }

  /** Gives the events that a hub is to drop. It has trimmed those up to `floor`, and the rest take the part `used` of its caps. */
  takeExcess(floor: number, used: number): Event[] {
    const retained = this.#events.findIndex(({ position }) => position > floor)
    this.#events = retained < 0 ? [] : this.#events.slice(retained)
    if (used <= CROWDED) return []

    const held = new Map<string, number>()
    for (const { owner, part } of this.#events) held.set(owner, (held.get(owner) ?? 0) + part)
    const level = levelFor([...held.values()], used - CROWDED)
    const dropped: Event[] = []
    this.#events = this.#events.filter((event) => {
      const holding = held.get(event.owner) as number
      if (holding <= level) return true
      held.set(event.owner, holding - event.part)
      dropped.push(event)
      return false
    })
    return dropped
  }
}

/** The size to which the biggest holdings must be cut, to free so much. */
function levelFor(holdings: number[], excess: number): number {
  const big = holdings.filter((holding) => holding > SMALL).sort((one, other) => other - one)
  let sum = 0
  for (const [place, holding] of big.entries()) {
    sum += holding
    const level = (sum - excess) / (place + 1)
    if (level >= (big[place + 1] ?? SMALL)) return level
  }
  return SMALL
}

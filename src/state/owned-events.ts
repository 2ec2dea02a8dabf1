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

/** One owner's events, oldest first, and the part of the caps that they take together. */
interface Holding<Event> {
  readonly events: Event[]
  part: number
}

/** The owned events that this worker has published and that the hub may still hold. */
export class OwnedEvents<Event extends OwnedEvent> {
  readonly #byOwner = new Map<string, Holding<Event>>()

  get isEmpty(): boolean {
    return this.#byOwner.size === 0
  }

  add(event: Event): void {
    const holding = this.#byOwner.get(event.owner) ?? { events: [], part: 0 }
    if (holding.events.push(event) === 1) this.#byOwner.set(event.owner, holding)
    holding.part += event.part
  }

  /** Gives the events that a hub is to drop. It has trimmed those up to `floor`, and the rest take the part `used` of its caps. */
  takeExcess(floor: number, used: number): Event[] {
    this.#takeOldest((event) => event.position <= floor)
    if (used <= CROWDED) return []
    const parts = Array.from(this.#byOwner.values(), ({ part }) => part)
    const level = levelFor(parts, used - CROWDED)
    return this.#takeOldest((_event, held) => held > level)
  }

  /** Takes each owner's oldest event for as long as `mustGo` holds for it and for the part that its owner still has. */
  #takeOldest(mustGo: (event: Event, held: number) => boolean): Event[] {
    const taken: Event[] = []
    for (const [owner, holding] of this.#byOwner) {
      const takenBefore = taken.length
      for (const event of holding.events) {
        if (!mustGo(event, holding.part)) break
        holding.part -= event.part
        taken.push(event)
      }
      holding.events.splice(0, taken.length - takenBefore)
      if (holding.events.length === 0) this.#byOwner.delete(owner)
    }
    return taken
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

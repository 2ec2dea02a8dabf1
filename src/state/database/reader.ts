import { readJson } from '../../protocol/json.ts'
import { FanOut } from '../fan-out.ts'
import type { HubEvent } from '../hub.ts'
import { reportingOnce } from './failure.ts'
import type { Log } from './storage.ts'
import { WakeUp } from './wake-up.ts'

const RETRY_MS = 200

export function eventOf(position: number, json: string): HubEvent {
  return { cursor: String(position), data: readJson(json) }
}

/** A worker's one follower of the log. After an outage it goes on from where it was. */
export class Reader {
  readonly listeners = new FanOut()
  readonly #log: Log
  readonly #pause = new WakeUp()
  #position: number
  #stopped = false

  constructor(log: Log, position: number, onError: (error: unknown) => void) {
    this.#log = log
    this.#position = position
    void this.#follow(onError)
  }

  stop(): void {
    this.#stopped = true
    this.#pause.wake()
  }

  async #follow(onError: (error: unknown) => void): Promise<void> {
    const attempt = reportingOnce((error) => this.#stopped || onError(error))
    while (!this.#stopped) if (!(await attempt(this.#advance()))) await this.#pause.wait(RETRY_MS)
  }

  async #advance(): Promise<void> {
    const entries = await this.#log.next(this.#position)
    if (entries.length === 0) return this.#checkPosition()

    for (const { position, previous, topic, json } of entries) {
      if (previous !== this.#position && !(await this.#log.reaches(this.#position))) this.#skipTo(previous)
      const wanted = this.listeners.has(topic)
      const whole = wanted && (json || (await this.#log.get(position)))
      const isLost = wanted && !whole && !(await this.#log.reaches(previous))
      if (this.#stopped) return
      // Moved first, so that a listener that throws is not given the same event for ever.
      this.#position = position
      if (whole) this.listeners.deliver(topic, position, eventOf(position, whole))
      else if (isLost) this.listeners.gap()
    }
  }

  /** Silence may also mean that what came meanwhile is already trimmed, or that the database has lost writes. */
  async #checkPosition(): Promise<void> {
    const { floor, head } = await this.#log.bounds()
    if (this.#position < floor) this.#skipTo(floor)
    else if (this.#position > head) this.#skipTo(head)
  }

  #skipTo(position: number): void {
    this.#position = position
    if (!this.#stopped) this.listeners.gap()
  }
}

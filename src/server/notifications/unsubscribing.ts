import { adopt, attempt } from '../../runtime/awaitable.ts'

/** The request in which a client subscribes. */
interface Subscribing {
  onAnswer(listener: (outcome: { readonly error?: unknown } | undefined) => void): void
}

const byRequest = new WeakMap<Subscribing, Unsubscribing>()

/** What `ex.onUnsubscribe` was given for one subscription. It keeps nothing of the request, which it outlives. */
export class Unsubscribing {
  readonly #report: (error: unknown) => unknown
  readonly #listeners: (() => unknown)[] = []
  #hasEnded = false

  /** A request that fails or is cancelled makes no subscription, so the listeners are then told at once. */
  constructor(request: Subscribing, report: (error: unknown) => unknown) {
    this.#report = report
    byRequest.set(request, this)
    request.onAnswer((outcome) => {
      if (!outcome || outcome.error) this.end()
    })
  }

  static of(request: Subscribing): Unsubscribing {
    const found = byRequest.get(request)
    if (!found) throw new TypeError("ex.onUnsubscribe is for a resource's subscribe function.")
    return found
  }

  get isWanted(): boolean {
    return this.#listeners.length > 0
  }

  add(listener: () => unknown): void {
    this.#listeners.push(listener)
    if (this.#hasEnded) this.end()
  }

  end(): void {
    this.#hasEnded = true
    for (const listener of this.#listeners.splice(0)) attempt<unknown>(() => adopt(listener()), this.#report)
  }
}

import { Journal, type Showing } from './journal.ts'

/** How long a run is given to come to something, besides twice the time that earlier runs took, by what is at stake. */
const PATIENCE_MS = { 'ask again': 100, fail: 1000 }
const LONGEST_MS = 10_000

/**
 * Takes one run of a handler through its journal. Concurrent branches come to their questions and steps in any order,
 * so one that is missing may only be late, and is waited for. Running out of patience is always safe: a question is
 * shown again, or the run fails.
 */
export class Replay {
  readonly journal = new Journal()
  readonly #startedAt = performance.now()
  #runMs = 0
  /** The handler has had the chance to catch `InputPending`. */
  #mayHaveCaught = false
  #waits: Set<() => void> | undefined

  /** The longest that a run of this conversation has taken to come to a new question. */
  get runMs(): number {
    return this.#runMs
  }

  /** Notes how long a run has taken. */
  took(ms: number): void {
    this.#runMs = Math.max(this.#runMs, Math.floor(ms))
  }

  /** The earlier showing of a question, unless its answer has died. */
  recall(key: string, name: string, shown: string): Showing | undefined | Promise<Showing | undefined> {
    const { journal } = this
    const showing = journal.find(key, name, shown)
    if (!showing) return undefined
    const mayHaveCaught = this.#mayHaveCaught
    const isDue = (): boolean => journal.isDue(showing, mayHaveCaught)
    const reach = (): Showing => {
      journal.reach(showing)
      this.#checkWaits()
      return showing
    }
    return isDue() ? reach() : this.#until(isDue, 'ask again').then(() => (isDue() ? reach() : undefined))
  }

  /** Makes a question part of this run's result. */
  show(key: string, name: string, shown: string): void {
    this.journal.show(key, name, shown)
    if (this.journal.pending.length > 1) return
    this.took(performance.now() - this.#startedAt)
    this.#checkWaits()
    if (this.journal.hasUsedAllAnswers) return
    queueMicrotask(() => {
      this.#mayHaveCaught = true
    })
  }

  reachStep(key: string): void {
    this.journal.reachStep(key)
    this.#checkWaits()
  }

  /** Resolves with why a new step must not start, if it must not. A question that comes up meanwhile ends the wait. */
  async beforeStep(): Promise<string | undefined> {
    const { journal } = this
    await this.#until(() => journal.pending.length > 0 || !journal.differenceBefore('step'), 'fail')
    return journal.differenceBefore('step')
  }

  /** Lets other branches come to their answers, which would die otherwise. Resolves with why no question may go out, if none may. */
  async beforeQuestion(): Promise<string | undefined> {
    const { journal } = this
    await this.#until(() => journal.hasUsedAllAnswers, 'ask again')
    await this.#until(() => !journal.differenceBefore('question'), 'fail')
    return journal.differenceBefore('question')
  }

  /** Resolves once the condition holds, or patience has run out. */
  #until(condition: () => boolean, atStake: keyof typeof PATIENCE_MS): Promise<void> {
    if (condition()) return Promise.resolve()
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer)
        this.#waits?.delete(check)
        resolve()
      }
      const check = (): void => {
        if (condition()) end()
      }
      const timer = setTimeout(end, Math.min(PATIENCE_MS[atStake] + 2 * this.#runMs, LONGEST_MS))
      this.#waits ??= new Set()
      this.#waits.add(check)
    })
  }

  #checkWaits(): void {
    if (this.#waits) for (const check of this.#waits) check()
  }
}

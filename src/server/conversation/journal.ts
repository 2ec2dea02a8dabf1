// What ties an answer to one showing of one question, and to the steps that follow it, when a handler runs again.
//
// 1. An answer belongs to the words that were shown. It dies when a run does not ask them again, or leaves out a
//    question that was answered before them.
// 2. A yes is spent on all the steps that followed it, and any other answer on those that followed at once. A run that
//    is given the answer again must come to those steps again.
// 3. A run starts no new step until it is back at the question where the last run stopped.
//
// A dead answer costs a second showing. A run that breaks rule 2 or 3 is not repeatable, and fails.
import { invalidParams, quote } from '../../protocol/errors.ts'
import { canonical, readJson } from '../../protocol/json.ts'
import type { Fields } from '../../protocol/types.ts'
import type { StepRecord } from './steps.ts'

/** One showing of a question, and its answer once there is one. */
export interface Showing {
  /** The handler's name for it, which others may share. */
  readonly key?: string
  /** Its name in `inputRequests`. It is empty if the question never reached the client, so that no answer fits. */
  readonly name: string
  /** Left out for an answer that came with no state, which fits whatever is asked under its name. */
  readonly shown?: string
  readonly answer?: unknown
  /** The number of the run that it was shown for. The first run is 0, as is all that release 0.1 stored. */
  readonly round?: number
}

/** The questions and steps of a modern conversation: what earlier runs did, and how much of it this run has repeated. */
export class Journal {
  /** The questions that this run must send. */
  readonly pending: Showing[] = []
  readonly steps = new Map<string, StepRecord>()
  /** The number of this run. */
  round = 0
  /** The showings as they were stored, and the same ones with the answers that this request brought. */
  #stored: readonly Showing[] = []
  #earlier: readonly Showing[] = []
  /** The first question that the last run had no answer to. */
  #stoppedAt: Showing | undefined
  /** The earlier showings that this run has not been given, in order. */
  #unreached: Showing[] = []
  /** Those of them that this run has asked for, and that wait for questions before them. */
  readonly #held = new Set<Showing>()
  /** This run's questions, in the order in which it asked them. */
  readonly #asked: Showing[] = []
  /** The keys of the steps that earlier runs took and this one has not come to. */
  readonly #missing = new Set<string>()
  readonly #invalid = new Set<Showing>()

  /** Whether the request answers a question that was open. */
  get hasNewAnswer(): boolean {
    return this.#earlier.some((showing, place) => showing !== this.#stored[place])
  }

  /** Whether this run has come to every answer that it was given. */
  get hasUsedAllAnswers(): boolean {
    return this.#unreached.every(({ answer }) => answer === undefined)
  }

  /** Takes up what earlier runs left, with a retry's answers. Throws if one would change an answer that counts already. */
  open(showings: readonly Showing[], steps: Iterable<[string, StepRecord]>, responses: Fields): void {
    this.#stored = this.#earlier = showings
    for (const [key, step] of steps) {
      this.steps.set(key, step)
      if (!step.isOptional) this.#missing.add(key)
    }
    // A name may have served again in a later round, and then means that question.
    const places = new Map<string, number>()
    for (const [place, showing] of showings.entries()) {
      this.round = Math.max(this.round, roundOf(showing))
      const namesake = showings[places.get(showing.name) ?? place] as Showing
      if (showing.name && roundOf(showing) >= roundOf(namesake)) places.set(showing.name, place)
    }
    const earlier = [...showings]
    for (const [name, response] of Object.entries(responses)) {
      const place = places.get(name)
      if (place === undefined) continue
      const { key, shown, answer, round } = earlier[place] as Showing
      if (answer === undefined) earlier[place] = { key, name, shown, answer: response, round }
      else if (canonical(answer) !== canonical(response)) {
        throw invalidParams(`The answer to ${quote(name)} counts already, and cannot change. Send it as before.`)
      }
    }
    this.#earlier = earlier
    this.#unreached = [...earlier]
    const isOpen = ({ round, answer, shown }: Showing): boolean =>
      shown !== undefined && (this.round > 0 ? round === this.round : answer === undefined)
    this.#stoppedAt = earlier[showings.findIndex(isOpen)]
  }

  /** The earlier showing of exactly this question. Concurrent questions may come in any order, so their words find it. */
  find(key: string, name: string, shown: string): Showing | undefined {
    const showing = this.#unreached.find(
      (one) =>
        (one.shown === undefined ? one.name === name : one.key === key && one.shown === shown) && !this.#held.has(one),
    )
    if (showing) this.#held.add(showing)
    return showing
  }

  /**
   * Whether the questions that an answer came after have been asked again. A new answer need not wait for those before
   * the last run's stop, since the person has just seen it without them. A handler that may have come here by catching
   * `InputPending` is off its usual way, and gets no such allowance.
   */
  isDue(showing: Showing, mayHaveCaught: boolean): boolean {
    if (showing.answer === undefined) return true
    const before = this.#unreached.slice(0, this.#unreached.indexOf(showing))
    if (mayHaveCaught || before.length === 0) return before.length === 0
    const from = roundOf(showing) === this.round ? this.#earlier.indexOf(this.#stoppedAt as Showing) : 0
    return before.every((one) => roundOf(one) >= roundOf(showing) || this.#earlier.indexOf(one) < from)
  }

  /** Notes that the run has asked a question again. Any answer to it lives on into the next run. */
  reach(showing: Showing): void {
    this.#unreached.splice(this.#unreached.indexOf(showing), 1)
    if (showing.answer !== undefined) this.#asked.push(showing)
  }

  /** Notes a question that has no answer, and goes out as this run's result. */
  show(key: string, name: string, shown: string): void {
    const showing = { key, name, shown, round: this.round + 1 }
    this.#asked.push(showing)
    this.pending.push(showing)
  }

  /** Drops an invalid answer, so that a better one can take its place. */
  forget(showing: Showing): void {
    this.#invalid.add(showing)
  }

  /** Notes that the run has come to a step again. */
  reachStep(key: string): void {
    this.#missing.delete(key)
    const step = this.steps.get(key)
    if (step?.isOptional) this.steps.set(key, { ...step, round: this.round, isOptional: undefined })
  }

  /** Says how the run differs from the last, if so far that forbids a new step or question. */
  differenceBefore(next: 'step' | 'question'): string | undefined {
    const stoppedAt = this.#stoppedAt
    if (stoppedAt && this.#unreached.includes(stoppedAt)) {
      const [missing] = this.#missing
      if (missing !== undefined) return `left out the step ${quote(missing)} and the question that was just answered`
      if (next === 'step' && !mayBeSkipped(stoppedAt))
        return `started a new step before asking "${stoppedAt.key}" again`
    }
    for (const key of this.#missing) {
      const spent = this.#answerSpentOn(this.steps.get(key) as StepRecord)
      if (spent) return `used the answer to "${spent.key}" again, but left out the step ${quote(key)} that followed it`
    }
    return undefined
  }

  /** What the next run starts from: only what this run did. A step that it left out is kept, so as never to run again. */
  forNextRun(): { questions: Showing[]; steps: [string, StepRecord][] } {
    const steps = [...this.steps]
    for (const entry of steps) if (this.#missing.has(entry[0])) entry[1] = { ...entry[1], isOptional: true }
    return { questions: [...this.#asked], steps }
  }

  /** What another try at this run starts from. The client may send new answers, except those that a step has acted on. */
  forAnotherTry(hasActed: boolean): { questions: Showing[]; steps: [string, StepRecord][] } {
    const kept = new Set(hasActed ? this.#asked : [])
    const questions = this.#earlier.map((showing, place) => {
      if (this.#invalid.has(showing)) return { ...showing, answer: undefined }
      return kept.has(showing) ? showing : (this.#stored[place] as Showing)
    })
    return { questions, steps: [...this.steps] }
  }

  /** An answer that this run has been given again, although it was spent on a step. */
  #answerSpentOn(step: StepRecord): Showing | undefined {
    const given = new Set(this.#asked.filter((showing) => roundOf(showing) <= roundOf(step)))
    const justBefore = this.#earlier.filter((showing) => roundOf(showing) === roundOf(step))
    const leftOut = justBefore.filter((showing) => !given.has(showing))
    if (justBefore.length > 0 && leftOut.length === 0) return justBefore[0]
    // Other words under the key of a question that is left out are another turn of the same loop.
    const isAnotherTurn = ({ key }: Showing): boolean => leftOut.some((showing) => showing.key === key)
    // Only their order tells questions with the same words apart, and that shifts when one of them is left out.
    const hasTwin = (one: Showing): boolean =>
      this.#earlier.some((other) => other !== one && other.key === one.key && other.shown === one.shown)
    return [...given].find((showing) => (isYes(showing) && !isAnotherTurn(showing)) || hasTwin(showing))
  }
}

function isYes({ answer }: Showing): boolean {
  return (answer as Fields | undefined)?.action === 'accept'
}

function roundOf({ round = 0 }: { readonly round?: number }): number {
  return round
}

/** A visit to a URL often removes the reason for asking it, and a model's reply may be cached. Neither is a refusal. */
function mayBeSkipped(showing: Showing): boolean {
  const { method, params } = readJson(showing.shown as string) as { method: string; params: Fields }
  return method !== 'elicitation/create' || (params.mode === 'url' && isYes(showing))
}

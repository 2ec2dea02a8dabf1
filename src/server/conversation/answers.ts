import { invalidParams, quote } from '../../protocol/errors.ts'
import { canonical } from '../../protocol/json.ts'
import type { Fields } from '../../protocol/types.ts'
import { throughJson } from '../sessions/session.ts'

/** A question as the client was shown it, and its answer once there is one. */
export interface Asked {
  /** The handler's name for it, which others may share. */
  readonly key?: string
  /** Its name in `inputRequests`. */
  readonly name: string
  /** Left out for an answer that came with no state, which fits whatever is asked under its name. */
  readonly shown?: string
  readonly answer?: unknown
}

/** A modern conversation's questions in one run: those that earlier runs asked, and those that this one must. */
export class Answers {
  readonly pending: Asked[] = []
  #before: readonly Asked[] = []
  /** The same questions, with the answers that this request brought. */
  #now: readonly Asked[] = []
  #unused: Asked[] = []
  /** By their names in this run. */
  readonly #used = new Map<string, Asked>()
  readonly #invalid = new Set<Asked | undefined>()

  /** Takes a retry's answers. Throws if one would change an answer that counts already. */
  take(before: readonly Asked[], responses: Fields): void {
    this.#before = before
    this.#now = before
    const brought = new Map(Object.entries(responses))
    const now = [...before]
    // A name may have served again in a later round, and then means that question.
    for (let place = now.length - 1; place >= 0; place--) {
      const { key, name, shown, answer } = now[place] as Asked
      const response = brought.get(name)
      if (!brought.delete(name)) continue
      if (answer === undefined) now[place] = { key, name, shown, answer: response }
      else if (canonical(answer) !== canonical(response)) {
        throw invalidParams(`The answer to ${quote(name)} counts already, and cannot change. Send it as before.`)
      }
    }
    this.#now = now
    this.#unused = now.filter(({ answer }) => answer !== undefined)
  }

  /** The answer to exactly this question. Concurrent questions may come in another order, so their text finds them. */
  find(key: string, name: string, shown: string): unknown {
    const place = this.#unused.findIndex((asked) =>
      asked.shown === undefined ? asked.name === name : asked.key === key && asked.shown === shown,
    )
    if (place < 0) return undefined
    const [asked] = this.#unused.splice(place, 1) as [Asked]
    this.#used.set(name, asked)
    return throughJson(asked.answer)
  }

  /** Drops an invalid answer, so that a better one can take its place. */
  forget(name: string): void {
    this.#invalid.add(this.#used.get(name))
  }

  /** What the next run starts from. */
  forNextRun(): Asked[] {
    return [...this.#now.filter(({ answer }) => answer !== undefined), ...this.pending]
  }

  /** What another try at this run starts from. Its answers replace these, but for any that a step may have acted on. */
  forAnotherTry(hasActed: boolean): readonly Asked[] {
    const kept = new Set(hasActed ? this.#used.values() : [])
    return this.#now.map((asked, place) => {
      if (this.#invalid.has(asked)) return { ...asked, answer: undefined }
      return kept.has(asked) ? asked : (this.#before[place] as Asked)
    })
  }
}

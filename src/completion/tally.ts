// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import { type Completion, MAX_COMPLETION_VALUES } from '../protocol/types.ts'
import { type Bits, lowestBit } from './bits.ts'
import type { Corpus } from './corpus.ts'

/**
 * Gathers one answer at a time, rank by rank: the first values, each once, and how many there are. The matches of a
 * rank include those of all better ranks, so each rank is counted afresh and the last one gives the total.
 */
export class Tally {
  total = 0
  readonly #corpus: Corpus
  /** By value: the last round in which it was counted, which saves clearing a set at every keystroke. */
  readonly #countedIn: Uint16Array
  #round = 0
  #ids: number[] = []

  constructor(corpus: Corpus) {
    this.#corpus = corpus
    this.#countedIn = new Uint16Array(corpus.values.length)
  }

  get isFull(): boolean {
    return this.#ids.length === MAX_COMPLETION_VALUES
  }

  startAnswer(): void {
    this.#ids = []
  }

  startRank(): void {
    if (++this.#round > 0xffff) {
      this.#countedIn.fill(0)
      this.#round = 1
    }
    for (const id of this.#ids) this.#countedIn[id] = this.#round
    this.total = this.#ids.length
  }

  /** Counts the value that a key finds. Within a rank, keys must come in the given order. */
  add(key: number): void {
    const id = this.#corpus.valueIds[key]!
    if (this.#countedIn[id] === this.#round) return
    this.#countedIn[id] = this.#round
    if (this.total++ < MAX_COMPLETION_VALUES) this.#ids.push(id)
  }

  /** Counts each key that is in both sets, and empties the first. */
  drain(found: Bits, offered: Bits | undefined): void {
    for (let word = 0; word < found.length; word++) {
      let keys = found[word]!
      if (keys === 0) continue
      found[word] = 0
      if (offered) keys &= offered[word]!
      for (; keys !== 0; keys &= keys - 1) this.add(word * 32 + lowestBit(keys))
    }
  }

  answer(): Completion {
    const values = this.#ids.map((id) => this.#corpus.values[id]!)
    return { values, total: this.total, hasMore: this.total > values.length }
  }
}

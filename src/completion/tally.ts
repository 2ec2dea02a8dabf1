import { MAX_COMPLETION_VALUES } from '../protocol/types.ts'
import { addBit, type Bits, createBits, hasBit } from './bits.ts'
import { type Corpus, valueIdOf } from './corpus.ts'
import type { Choice } from './entries.ts'

/** An entry that matches. Hits are shown by ascending `order`, and then as they were given. */
export interface Hit {
  readonly entry: Choice
  readonly order: number
}

/** The best of two lists of hits that are each in order, as many as make an answer. The first list wins a tie. */
export function mergeHits(first: readonly Hit[], second: readonly Hit[]): readonly Hit[] {
  const last = first[MAX_COMPLETION_VALUES - 1]
  if (second.length === 0 || (last && last.order <= second[0]!.order)) return first
  if (first.length === 0 && second.length <= MAX_COMPLETION_VALUES) return second
  const merged: Hit[] = []
  const length = Math.min(first.length + second.length, MAX_COMPLETION_VALUES)
  for (let one = 0, other = 0; merged.length < length; ) {
    const takesFirst = other === second.length || (one < first.length && first[one]!.order <= second[other]!.order)
    merged.push(takesFirst ? first[one++]! : second[other++]!)
  }
  return merged
}

/** Gathers one search of a corpus at a time: it counts each value on offer once, and keeps the first hits. */
export class Tally {
  readonly #corpus: Corpus
  /** By value: the last search in which it was counted, which saves clearing a set at every keystroke. */
  readonly #countedIn: Uint16Array
  #search = 0
  #removed: Bits | undefined
  #offered: Bits | undefined
  #hits: Hit[] = []
  #total = 0

  constructor(corpus: Corpus) {
    this.#corpus = corpus
    this.#countedIn = new Uint16Array(corpus.entries.length)
  }

  get hits(): Hit[] {
    return this.#hits
  }

  get total(): number {
    return this.#total
  }

  get isFull(): boolean {
    return this.#hits.length >= MAX_COMPLETION_VALUES
  }

  /** The keys that the filled arguments leave on offer, if they narrow the list at all. */
  get offered(): Bits | undefined {
    return this.#offered
  }

  /** Leaves a key out of every later search. */
  remove(key: number): void {
    this.#removed ??= createBits(this.#corpus.entries.length)
    addBit(this.#removed, key)
  }

  isRemoved(key: number): boolean {
    return this.#removed !== undefined && hasBit(this.#removed, key)
  }

  start(offered: Bits | undefined): void {
    if (++this.#search > 0xffff) {
      this.#countedIn.fill(0)
      this.#search = 1
    }
    this.#offered = offered
    this.#hits = []
    this.#total = 0
  }

  /** Whether a key is on offer, and its value is yet to be counted. */
  wants(key: number): boolean {
    if ((this.#offered && !hasBit(this.#offered, key)) || this.isRemoved(key)) return false
    return this.#countedIn[valueIdOf(this.#corpus, key)] !== this.#search
  }

  /** Counts the value of a key that is wanted. */
  count(key: number): void {
    this.#countedIn[valueIdOf(this.#corpus, key)] = this.#search
    this.#total++
  }

  /** Takes a total that is known without counting, and that includes all that has been counted. */
  knowTotal(total: number): void {
    this.#total = total
  }

  /** Counts a key if it is wanted, and keeps it if there is room. Keys must come by rank, then in the given order. */
  add(key: number, order: number): void {
    if (!this.wants(key)) return
    this.count(key)
    if (!this.isFull) this.#hits.push(this.#hitFor(key, order))
  }

  /** Keeps the best of some counted keys, which may come in any order. */
  keepBest(keys: readonly number[], orderOf: (key: number) => number): void {
    const hits = keys.map((key) => this.#hitFor(key, orderOf(key))).sort((one, other) => one.order - other.order)
    this.#hits = [...mergeHits(this.#hits, hits)]
  }

  /** Within a rank, a title goes ahead of the value of a titled entry. */
  #hitFor(key: number, order: number): Hit {
    const { entries, titledValuesFrom } = this.#corpus
    return { entry: entries[key]!, order: order + (key < titledValuesFrom ? 0 : 0.5) }
  }
}

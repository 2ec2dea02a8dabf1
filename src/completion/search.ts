// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import { type Completion, MAX_COMPLETION_VALUES } from '../protocol/types.ts'
import { ANYWHERE, KEY_START, WORD_START } from './anchors.ts'
import { addBit, type Bits, createBits, hasBit, lowestBit } from './bits.ts'
import type { Filled } from './conditions.ts'
import { type Choice, type Corpus, END, readCorpus } from './corpus.ts'
import { fold } from './fold.ts'
import { needsSweep, sweep } from './sweep.ts'
import { buildTrie, candidatesFor, markKeys, type Summary, sizeOf, type Trie } from './trie.ts'
import { findWithTypo, forgivesTypo } from './typo.ts'
import type { Work } from './work.ts'

/** By match mode: where a match may begin, best rank first. Each anchor accepts all that the one before it does. */
export const ANCHORS = {
  prefix: [KEY_START],
  word: [KEY_START, WORD_START],
  anywhere: [KEY_START, WORD_START, ANYWHERE],
  fuzzy: [KEY_START, WORD_START, ANYWHERE],
}

/** How typed text finds a value. Each mode finds all that the one before it does. */
export type Match = 'prefix' | 'word' | 'anywhere' | 'fuzzy'

/** Indexes a list for one match mode. */
export function* buildIndex(list: Iterable<Choice>, match: Match): Work<Index> {
  const corpus = yield* readCorpus(list)
  const tries: Trie[] = []
  for (const anchor of ANCHORS[match]) tries.push(yield* buildTrie(corpus, anchor))
  return new Index(corpus, tries, match === 'fuzzy')
}

/**
 * Answers a keystroke rank by rank. The matches of a rank include those of all better ranks, so the last one alone
 * gives the total, and the others are skipped once the answer is full.
 */
export class Index {
  readonly #corpus: Corpus
  readonly #tries: readonly Trie[]
  readonly #fuzzy: boolean
  // Scratch space, shared by all searches since each is synchronous.
  readonly #foundKeys: Bits
  readonly #seenValues: Bits

  constructor(corpus: Corpus, tries: readonly Trie[], fuzzy: boolean) {
    this.#corpus = corpus
    this.#tries = tries
    this.#fuzzy = fuzzy
    this.#foundKeys = createBits(corpus.values.length)
    this.#seenValues = createBits(corpus.values.length)
  }

  search(typed: string, filled: Filled | undefined): Completion {
    const needle = fold(typed)
    const offered = filled && this.#corpus.narrow(filled)
    const tries = this.#tries
    const typo = this.#fuzzy && forgivesTypo(needle)
    const last = needle === '' ? 0 : tries.length - 1
    const ids: number[] = []

    let total = this.#addMatches(ids, tries[0]!, needle + END, offered)
    for (let rank = 0; rank <= last; rank++) {
      const givesTotal = rank === last && !typo
      if (givesTotal || ids.length < MAX_COMPLETION_VALUES) total = this.#addMatches(ids, tries[rank]!, needle, offered)
    }
    if (typo) {
      findWithTypo(tries[last]!, needle, this.#foundKeys)
      total = this.#addFound(ids, offered)
    }
    return { values: ids.map((id) => this.#corpus.values[id]!), total, hasMore: total > ids.length }
  }

  /** Fills `ids` up with the values in which the trie has `needle`, and returns how many of them there are. */
  #addMatches(ids: number[], trie: Trie, needle: string, offered: Bits | undefined): number {
    const { text } = this.#corpus
    const candidates = candidatesFor(trie, needle)
    const { node } = candidates
    if (sizeOf(node) === 0) return 0
    const certain = node.depth === needle.length
    if (certain && node.summary && !offered) return this.#addSummary(ids, node.summary)

    const matches = (start: number): boolean => text.startsWith(needle, start) && trie.anchor.accepts(text, start)
    if (needle === '' && offered) this.#foundKeys.set(offered)
    else if (!certain && needsSweep(trie, sizeOf(node), needle)) sweep(trie, needle, false, this.#foundKeys)
    else markKeys(trie, candidates, this.#foundKeys, certain ? undefined : matches)
    return this.#addFound(ids, offered)
  }

  #addSummary(ids: number[], { firstKeys, total }: Summary): number {
    const better = new Set(ids)
    for (const key of firstKeys) {
      const id = this.#corpus.valueIds[key]!
      if (ids.length < MAX_COMPLETION_VALUES && !better.has(id)) ids.push(id)
    }
    return total
  }

  /** Empties the set of found keys into `ids`, in the given order, and returns how many values they stand for. */
  #addFound(ids: number[], offered: Bits | undefined): number {
    const { valueIds } = this.#corpus
    const found = this.#foundKeys
    const seen = this.#seenValues.fill(0)
    for (const id of ids) addBit(seen, id)
    let total = ids.length
    for (let word = 0; word < found.length; word++) {
      let keys = found[word]!
      if (keys === 0) continue
      found[word] = 0
      if (offered) keys &= offered[word]!
      for (; keys !== 0; keys &= keys - 1) {
        const id = valueIds[word * 32 + lowestBit(keys)]!
        if (hasBit(seen, id)) continue
        addBit(seen, id)
        if (total++ < MAX_COMPLETION_VALUES) ids.push(id)
      }
    }
    return total
  }
}

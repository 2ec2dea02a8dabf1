// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import type { Completion } from '../protocol/types.ts'
import { ANYWHERE, KEY_START, WORD_START } from './anchors.ts'
import { type Bits, createBits, hasBit } from './bits.ts'
import type { Filled } from './conditions.ts'
import { type Choice, type Corpus, END, keyAt, readCorpus } from './corpus.ts'
import { fold } from './fold.ts'
import { needsSweep, sweep } from './sweep.ts'
import { Tally } from './tally.ts'
import { buildTrie, type Candidates, candidatesFor, markKeys, sizeOf, type Trie } from './trie.ts'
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

/** Answers keystrokes. Its scratch space serves every search, since each is synchronous. */
export class Index {
  readonly #corpus: Corpus
  readonly #tries: readonly Trie[]
  readonly #fuzzy: boolean
  readonly #tally: Tally
  /** Puts keys that are found out of order back in the given one. Empty between ranks. */
  readonly #found: Bits

  constructor(corpus: Corpus, tries: readonly Trie[], fuzzy: boolean) {
    this.#corpus = corpus
    this.#tries = tries
    this.#fuzzy = fuzzy
    this.#tally = new Tally(corpus)
    this.#found = createBits(corpus.values.length)
  }

  search(typed: string, filled: Filled | undefined): Completion {
    const needle = fold(typed)
    const offered = filled && this.#corpus.narrow(filled)
    const tries = this.#tries
    const tally = this.#tally
    const typo = this.#fuzzy && forgivesTypo(needle)
    const last = needle === '' ? 0 : tries.length - 1

    tally.startAnswer()
    // An exact match is a prefix that takes in the end of its key.
    this.#addRank(tries[0]!, needle + END, offered)
    for (let rank = 0; rank <= last; rank++) {
      const givesTotal = rank === last && !typo
      if (givesTotal || !tally.isFull) this.#addRank(tries[rank]!, needle, offered)
    }
    if (typo) {
      tally.startRank()
      findWithTypo(tries[last]!, needle, this.#found)
      tally.drain(this.#found, offered)
    }
    return tally.answer()
  }

  /** Tallies the keys on offer that have `needle` where the trie's anchor allows. */
  #addRank(trie: Trie, needle: string, offered: Bits | undefined): void {
    const tally = this.#tally
    const { node, offset } = candidatesFor(trie, needle)
    const certain = node.depth === needle.length
    tally.startRank()

    if (!node.summary) {
      for (let at = node.from; at < node.to; at++) {
        const position = trie.positions[at]!
        if (!certain && !occursAt(trie, needle, position - offset)) continue
        const key = keyAt(this.#corpus, position)
        if (!offered || hasBit(offered, key)) tally.add(key)
      }
    } else if (certain && !offered) {
      for (const key of node.summary.firstKeys) tally.add(key)
      tally.total = node.summary.total
    } else {
      this.#findAll(trie, needle, { node, offset }, offered)
      tally.drain(this.#found, offered)
    }
  }

  #findAll(trie: Trie, needle: string, candidates: Candidates, offered: Bits | undefined): void {
    const found = this.#found
    if (needle === '' && offered) found.set(offered)
    else if (candidates.node.depth === needle.length) markKeys(trie, candidates, found, undefined)
    else if (needsSweep(trie, sizeOf(candidates.node), needle)) sweep(trie, needle, false, found)
    else markKeys(trie, candidates, found, (start) => occursAt(trie, needle, start))
  }
}

function occursAt({ corpus: { text }, anchor }: Trie, needle: string, start: number): boolean {
  return start >= 0 && text.startsWith(needle, start) && anchor.accepts(text, start)
}

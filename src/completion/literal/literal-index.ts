import { MAX_COMPLETION_VALUES } from '../../protocol/types.ts'
import type { Work } from '../../runtime/work.ts'
import { addBit, type Bits, createBits, lowestBit } from '../bits.ts'
import { type Corpus, valueIdOf } from '../corpus.ts'
import type { Match } from '../match-modes.ts'
import type { Tally } from '../tally.ts'
import { ANYWHERE, type Anchor, KEY_START } from './anchors.ts'
import { buildTrie } from './build-trie.ts'
import { visitMatches } from './matches.ts'
import { Pattern } from './pattern.ts'
import { ANCHORS, type Rank } from './ranks.ts'
import { discount, type Reached, reach, type Summary, type Trie } from './trie.ts'

/** A list whose first values are being removed has them looked for again only once in about this many removals. */
const RENEWED_FIRST_KEYS = 2048

export function* buildLiteralIndex(corpus: Corpus, match: Match, tally: Tally): Work<LiteralIndex> {
  const tries = new Map<Anchor, Trie>()
  for (const anchor of ANCHORS[match]) {
    const [afterHead] = anchor.skipsHead && corpus.head ? reach(tries.get(KEY_START)!, new Pattern(corpus.head)) : []
    tries.set(anchor, yield* buildTrie(corpus, anchor, afterHead))
  }
  return new LiteralIndex(corpus, tries, tally)
}

/** Finds typed text as it stands in the keys of a corpus. */
export class LiteralIndex {
  readonly #corpus: Corpus
  readonly #tries: ReadonlyMap<Anchor, Trie>
  readonly #tally: Tally
  /** Puts keys that are found out of order back in the given one. Empty between ranks. */
  readonly #found: Bits

  constructor(corpus: Corpus, tries: ReadonlyMap<Anchor, Trie>, tally: Tally) {
    this.#corpus = corpus
    this.#tries = tries
    this.#tally = tally
    this.#found = createBits(corpus.entries.length)
  }

  /** The trie of all positions, in the modes that have one. */
  get anywhere(): Trie | undefined {
    return this.#tries.get(ANYWHERE)
  }

  get bytes(): number {
    // The nodes and their summaries take about half as much again as the positions.
    return [...this.#tries.values()].reduce((sum, { positions }) => sum + 1.5 * positions.byteLength, 0)
  }

  /** Tallies the ranks. Once the answer is full only the last is searched, since it gives the total. */
  search(ranks: readonly Rank[]): void {
    for (let index = 0; index < ranks.length; index++) {
      const isLast = index === ranks.length - 1
      if (isLast || !this.#tally.isFull) this.#searchRank(ranks[index]!, isLast)
    }
  }

  /** Calls `visit` with each key of a rank, removed or not, in the given order. */
  visitKeys({ anchor, pattern }: Rank, visit: (key: number) => void): void {
    this.#visit(pattern, reach(this.#tries.get(anchor)!, pattern), visit)
  }

  /** Takes a value, given by all of its keys, out of the totals. */
  discount(keys: readonly number[]): void {
    for (const trie of this.#tries.values()) discount(trie, keys)
  }

  #searchRank(rank: Rank, givesTotal: boolean): void {
    const tally = this.#tally
    const { anchor, pattern } = rank
    const reached = reach(this.#tries.get(anchor)!, pattern)
    const add = (key: number): void => tally.add(key, rank.order)
    const summary = reached.length === 1 && reached[0]!.state === pattern.text.length && reached[0]!.node.summary

    if (summary && !tally.offered) {
      this.#addFirstKeys(summary, rank)
      if (givesTotal) tally.knowTotal(summary.total)
    } else if (pattern.text === '' && tally.offered) {
      this.#found.set(tally.offered)
      this.#drain(add)
    } else {
      this.#visit(pattern, reached, add)
    }
  }

  #addFirstKeys(summary: Summary, rank: Rank): void {
    const tally = this.#tally
    const needed = Math.min(summary.total, MAX_COMPLETION_VALUES)
    let live = 0
    for (const key of summary.firstKeys) {
      if (tally.isFull) return
      if (tally.isRemoved(key)) continue
      tally.add(key, rank.order)
      live++
    }
    if (live >= needed) return
    summary.firstKeys = this.#firstLiveKeys(rank)
    for (const key of summary.firstKeys) tally.add(key, rank.order)
  }

  #firstLiveKeys(rank: Rank): number[] {
    const byValue = new Map<number, number>()
    this.visitKeys(rank, (key) => {
      if (byValue.size === RENEWED_FIRST_KEYS || this.#tally.isRemoved(key)) return
      const id = valueIdOf(this.#corpus, key)
      if (!byValue.has(id)) byValue.set(id, key)
    })
    return [...byValue.values()]
  }

  #visit(pattern: Pattern, reached: readonly Reached[], visit: (key: number) => void): void {
    const isInOrder = reached.every(({ node }, index) => index === 0 && !node.children)
    const take = isInOrder ? visit : (key: number): void => addBit(this.#found, key)
    for (const each of reached) visitMatches(this.#corpus, pattern, each, take)
    if (!isInOrder) this.#drain(visit)
  }

  /** Visits the found keys in order, and forgets them. */
  #drain(visit: (key: number) => void): void {
    const found = this.#found
    for (let word = 0; word < found.length; word++) {
      for (let keys = found[word]!; keys !== 0; keys &= keys - 1) visit(word * 32 + lowestBit(keys))
    }
    found.fill(0)
  }
}

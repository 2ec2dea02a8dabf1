// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import { MAX_COMPLETION_VALUES } from '../protocol/types.ts'
import { addBit, type Bits, hasBit } from './bits.ts'
import { type Corpus, END_CODE, keyAt } from './corpus.ts'
import { inSteps, STEP, type Work } from './work.ts'

/** A node with no more positions than this is quicker to check one by one than to split. */
const LEAF_SIZE = 512

/** Where in a key a match may begin. */
export interface Anchor {
  /** Whether a match may begin here. It looks only at this character and the one before it. */
  accepts(text: string, position: number): boolean
  /** How many characters the trie tells apart. The limit keeps the build linear on repetitive text. */
  readonly depth: number
}

/** The positions at which the text goes on with the same `depth` characters: `positions[from]` up to `positions[to]`. */
export interface Node {
  readonly from: number
  readonly to: number
  readonly depth: number
  children: Map<number, Node> | undefined
  /** Present on every big node. One without it has no children, and its positions are in the given order. */
  summary: Summary | undefined
}

export interface Summary {
  /** How many different values the node's positions belong to. */
  readonly total: number
  /** The earliest key of each of the first values. */
  readonly firstKeys: readonly number[]
}

/** The positions that an anchor accepts, grouped by the characters that follow them. */
export interface Trie {
  readonly corpus: Corpus
  readonly anchor: Anchor
  readonly positions: Int32Array
  readonly root: Node
}

/** A node holding every occurrence of some text, which starts `offset` characters before each of its positions. */
export interface Candidates {
  readonly node: Node
  readonly offset: number
}

const NOWHERE = createNode(0, 0, 0)

function createNode(from: number, to: number, depth: number): Node {
  return { from, to, depth, children: undefined, summary: undefined }
}

export function sizeOf(node: Node): number {
  return node.to - node.from
}

/** Follows `needle`, from `from` up to `to`, as far as the trie goes. */
export function descend(start: Node, needle: string, from = 0, to = needle.length): Node {
  let node = start
  for (let at = from; at < to && node.children; at++) node = node.children.get(needle.charCodeAt(at)) ?? NOWHERE
  return node
}

/** The fewest candidates for `needle`. Where the trie is too shallow to single it out, its rarest part does. */
export function candidatesFor(trie: Trie, needle: string): Candidates {
  let node = descend(trie.root, needle)
  let offset = 0
  if (node.depth === needle.length) return { node, offset }
  for (let at = 1; at < needle.length && sizeOf(node) > LEAF_SIZE; at++) {
    if (!trie.anchor.accepts(needle, at)) continue
    const other = descend(trie.root, needle, at)
    if (sizeOf(other) < sizeOf(node)) [node, offset] = [other, at]
  }
  return { node, offset }
}

/** Adds to `found` the key of each candidate that `matches`; with no test, of every candidate. */
export function markKeys(
  { corpus, positions }: Trie,
  { node, offset }: Candidates,
  found: Bits,
  matches: ((start: number) => boolean) | undefined,
): void {
  for (let at = node.from; at < node.to; at++) {
    const position = positions[at]!
    const key = keyAt(corpus, position)
    if (!matches || (position >= offset && !hasBit(found, key) && matches(position - offset))) addBit(found, key)
  }
}

/** Builds the trie by a stable radix sort that stops at small groups, so each group is still in the given order. */
export function* buildTrie(corpus: Corpus, anchor: Anchor): Work<Trie> {
  const positions = yield* findPositions(corpus.text, anchor)
  const root = createNode(0, positions.length, 0)
  if (positions.length <= LEAF_SIZE) return { corpus, anchor, positions, root }

  const summarize = summarizer(corpus, positions)
  const split = splitter(corpus.text, positions)
  const pending = [root]
  for (let node = pending.pop(); node; node = pending.pop()) {
    node.summary = yield* summarize(node)
    const ended = node.depth > 0 && corpus.text.charCodeAt(positions[node.from]! + node.depth - 1) === END_CODE
    if (ended || node.depth === anchor.depth) continue
    node.children = yield* split(node)
    for (const child of node.children.values()) if (sizeOf(child) > LEAF_SIZE) pending.push(child)
  }
  return { corpus, anchor, positions, root }
}

function* findPositions(text: string, { accepts }: Anchor): Work<Int32Array> {
  const parts: Int32Array[] = []
  const part = new Int32Array(Math.min(STEP, text.length))
  yield* inSteps(0, text.length, (from, to) => {
    let count = 0
    for (let at = from; at < to; at++) if (accepts(text, at)) part[count++] = at
    parts.push(part.slice(0, count))
  })
  const positions = new Int32Array(parts.reduce((sum, { length }) => sum + length, 0))
  let filled = 0
  for (const accepted of parts) {
    positions.set(accepted, filled)
    filled += accepted.length
    yield
  }
  return positions
}

function summarizer(corpus: Corpus, positions: Int32Array): (node: Node) => Work<Summary> {
  const { valueIds, repeated } = corpus
  const seenIn = new Int32Array(valueIds.length)
  const keys = new Int32Array(Math.min(STEP, positions.length))
  let round = 0
  return function* (node) {
    const summary = { total: 0, firstKeys: [] as number[] }
    let previous = -1
    round++
    yield* inSteps(node.from, node.to, (from, to) => {
      // A loop with no branches lets the processor wait for many cache misses at once.
      for (let at = from; at < to; at++) keys[at - from] = keyAt(corpus, positions[at]!)
      for (let at = 0; at < to - from; at++) {
        const key = keys[at]!
        if (key === previous) continue
        previous = key
        if (hasBit(repeated, key)) {
          if (seenIn[valueIds[key]!] === round) continue
          seenIn[valueIds[key]!] = round
        }
        if (summary.total++ < MAX_COMPLETION_VALUES) summary.firstKeys.push(key)
      }
    })
    return summary
  }
}

function splitter(text: string, positions: Int32Array): (node: Node) => Work<Map<number, Node>> {
  const unsorted = new Int32Array(positions.length)
  const codes = new Uint16Array(positions.length)
  // By character: first how many positions go on with it, then where the next of them belongs.
  const slots = new Int32Array(0x10000)
  return function* (node) {
    const { depth } = node
    const found: number[] = []
    yield* inSteps(node.from, node.to, (from, to) => {
      // Two loops, for the same reason as in `summarizer`.
      for (let at = from; at < to; at++) codes[at] = text.charCodeAt(positions[at]! + depth)
      for (let at = from; at < to; at++) if (slots[codes[at]!]!++ === 0) found.push(codes[at]!)
    })

    const children = new Map<number, Node>()
    let next = node.from
    for (const code of found) {
      const child = createNode(next, next + slots[code]!, depth + 1)
      children.set(code, child)
      slots[code] = next
      next = child.to
    }
    if (found.length > 1) {
      // Copy out and scatter back: scattering into fresh memory would fault in all of its pages in one step.
      yield* inSteps(node.from, node.to, (from, to) => unsorted.set(positions.subarray(from, to), from))
      yield* inSteps(node.from, node.to, (from, to) => {
        for (let at = from; at < to; at++) positions[slots[codes[at]!]!++] = unsorted[at]!
      })
    }
    for (const code of found) slots[code] = 0
    return children
  }
}

import { MAX_COMPLETION_VALUES } from '../../protocol/types.ts'
import { inSteps, STEP, type Work } from '../../runtime/work.ts'
import { type Corpus, keyAt } from '../corpus.ts'
import { END_CODE } from '../words.ts'
import type { Anchor } from './anchors.ts'
import { firstPosition, type Node, type Reached, type Summary, type Trie } from './trie.ts'

/** A node with no more positions than this is quicker to check one by one than to split. */
const LEAF_SIZE = 512
const SMALLEST_LEAF_SIZE = 32
/** Below an anchor's fine depth, only a node of this many leaves is split. */
const COARSE = 48
const MAX_DEPTH = 256
/** How often the average position is sorted at most. The limit keeps the build linear on repetitive text. */
const MAX_PASSES = 24
/** More than an answer holds, so that a few can be removed before they must be looked for again. */
const FIRST_KEYS = MAX_COMPLETION_VALUES + 28

/** Builds the trie by a stable radix sort that stops at small groups, so each group is still in the given order. */
export function* buildTrie(corpus: Corpus, anchor: Anchor, afterHead: Reached | undefined): Work<Trie> {
  const positions = yield* findPositions(corpus, anchor)
  const trie = { corpus, anchor, positions, afterHead, root: createNode(0, positions.length, 0) }
  // A list that changes is searched in several small parts, which together should cost little more than one.
  const leafSize = Math.max(SMALLEST_LEAF_SIZE, Math.min(LEAF_SIZE, positions.length >>> 8))
  if (positions.length <= leafSize) return trie

  const summarize = summarizer(corpus, positions)
  const split = splitter(corpus.text, positions)
  let allowance = MAX_PASSES * positions.length
  const pending = [trie.root]
  for (const top of pending) {
    const size = top.to - top.from
    top.summary = yield* summarize(top)
    if (allowance < 0 || (top.depth >= anchor.fineDepth && size <= COARSE * leafSize)) continue
    allowance -= size
    const node = yield* extendOverSharedText(trie, top)
    if (isFinal(trie, node)) continue
    node.children = yield* split(node)
    for (const child of node.children.values()) if (child.to - child.from > leafSize) pending.push(child)
  }
  return trie
}

function createNode(from: number, to: number, depth: number): Node {
  return { from, to, depth, children: undefined, summary: undefined }
}

/** Whether a node has reached the end of its keys, or the greatest depth. */
function isFinal({ corpus, positions }: Trie, { from, depth }: Node): boolean {
  return depth === MAX_DEPTH || (depth > 0 && corpus.text.charCodeAt(positions[from]! + depth - 1) === END_CODE)
}

function* findPositions(corpus: Corpus, anchor: Anchor): Work<Int32Array> {
  const { offsets, text } = corpus
  const { accepts } = anchor
  const parts: Int32Array[] = []
  const part = new Int32Array(Math.min(STEP, text.length))
  yield* inSteps(0, text.length, (from, to) => {
    let count = 0
    for (let key = keyAt(corpus, from); offsets[key]! < to; key++) {
      const end = Math.min(to, offsets[key + 1]!)
      for (let at = Math.max(from, firstPosition(corpus, anchor, key)); at < end; at++) {
        if (accepts(corpus, at)) part[count++] = at
      }
    }
    parts.push(part.slice(0, count))
  })
  if (parts.length === 1) return parts[0]!
  const positions = new Int32Array(parts.reduce((sum, { length }) => sum + length, 0))
  let filled = 0
  for (const accepted of parts) {
    positions.set(accepted, filled)
    filled += accepted.length
    yield
  }
  return positions
}

/** Hangs a chain of nodes under `top` for the text that all of its positions go on with, and gives the last one. */
function* extendOverSharedText(trie: Trie, top: Node): Work<Node> {
  if (isFinal(trie, top)) return top
  const { positions, corpus } = trie
  const { text } = corpus
  const first = positions[top.from]!
  let depth = Math.min(MAX_DEPTH, corpus.offsets[keyAt(corpus, first) + 1]! - first)
  yield* inSteps(top.from, top.to, (from, to) => {
    for (let at = from; at < to && depth > top.depth; at++) {
      let same = top.depth
      while (same < depth && text.charCodeAt(positions[at]! + same) === text.charCodeAt(first + same)) same++
      depth = same
    }
  })

  let node = top
  while (node.depth < depth) {
    const child = createNode(node.from, node.to, node.depth + 1)
    child.summary = node.summary
    node.children = new Map([[text.charCodeAt(first + node.depth), child]])
    node = child
  }
  return node
}

function summarizer(corpus: Corpus, positions: Int32Array): (node: Node) => Work<Summary> {
  const valueIds = corpus.repeats?.firstKeys
  const seenIn = new Int32Array(valueIds?.length ?? 0)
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
        if (valueIds) {
          if (seenIn[valueIds[key]!] === round) continue
          seenIn[valueIds[key]!] = round
        }
        if (summary.total++ < FIRST_KEYS) summary.firstKeys.push(key)
      }
    })
    return summary
  }
}

function splitter(text: string, positions: Int32Array): (node: Node) => Work<Map<number, Node>> {
  const unsorted = new Int32Array(positions.length)
  const codes = new Uint16Array(positions.length)
  // By character: first how many positions go on with it, then where the next of them belongs.
  const slots = new Int32Array(text.length > STEP || /[\u0100-\uffff]/.test(text) ? 0x10000 : 0x100)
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
    // Copy out and scatter back: scattering into fresh memory would fault in all of its pages in one step.
    yield* inSteps(node.from, node.to, (from, to) => unsorted.set(positions.subarray(from, to), from))
    yield* inSteps(node.from, node.to, (from, to) => {
      for (let at = from; at < to; at++) positions[slots[codes[at]!]!++] = unsorted[at]!
    })
    for (const code of found) slots[code] = 0
    return children
  }
}

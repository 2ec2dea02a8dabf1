import type { Corpus } from '../corpus.ts'
import type { Anchor } from './anchors.ts'
import { NO_MATCH, type Pattern } from './pattern.ts'

/** The positions that an anchor accepts, grouped by the characters that follow them. */
export interface Trie {
  readonly corpus: Corpus
  readonly anchor: Anchor
  readonly positions: Int32Array
  readonly root: Node
  /** If this trie skips a head: the node of the key starts' trie in which a match that begins there goes on. */
  readonly afterHead: Reached | undefined
}

/** The trie's positions `from` up to `to`, at which the text goes on with the same `depth` characters. */
export interface Node {
  readonly from: number
  readonly to: number
  readonly depth: number
  /** By the next character. The positions of a node without children are in the given order. */
  children: Map<number, Node> | undefined
  /** Present on every big node, so that text which matches much of the list is answered without reading it. */
  summary: Summary | undefined
}

export interface Summary {
  /** How many different values the node's positions belong to. */
  total: number
  /** The earliest key of each of the first values. Some may have been removed since. */
  firstKeys: readonly number[]
}

/** A node that may hold matches, with its trie's positions and the pattern's state after the node's characters. */
export interface Reached {
  readonly node: Node
  readonly positions: Int32Array
  readonly state: number
}

/** The first position of a key that an anchor's trie may hold. */
export function firstPosition({ offsets, head }: Corpus, anchor: Anchor, key: number): number {
  return offsets[key]! + (anchor.skipsHead ? head.length : 0)
}

/** The nodes that hold every match of a pattern: those where it is complete, or where the trie ends. */
export function reach({ corpus, anchor, positions, root, afterHead }: Trie, pattern: Pattern): Reached[] {
  const reached = follow({ node: root, positions, state: 0 }, pattern)
  if (!afterHead) return reached
  for (let start = 0; start < corpus.head.length; start++) {
    const state = anchor.accepts(corpus, start) ? pattern.read(corpus.head, start, 0) : NO_MATCH
    if (state === pattern.text.length) return [{ ...afterHead, state }]
    if (state !== NO_MATCH) follow({ ...afterHead, state }, pattern, reached)
  }
  return reached
}

function follow(start: Reached, pattern: Pattern, reached: Reached[] = []): Reached[] {
  const { positions } = start
  let node: Node | undefined = start.node
  let state = start.state
  while (node?.children && state < pattern.text.length && pattern.isRigid(state)) {
    node = node.children.get(pattern.text.charCodeAt(state++))
  }
  if (!node) return reached
  if (!node.children || state === pattern.text.length) {
    reached.push({ node, positions, state })
    return reached
  }
  for (const [code, child] of node.children) {
    const next = pattern.step(state, code)
    if (next !== NO_MATCH) follow({ node: child, positions, state: next }, pattern, reached)
  }
  return reached
}

/** Takes a value, given by all of its keys, out of the totals. */
export function discount({ corpus, anchor, root }: Trie, keys: readonly number[]): void {
  if (!root.summary) return
  const summaries = new Set<Summary>()
  for (const key of keys) {
    for (let position = firstPosition(corpus, anchor, key); position < corpus.offsets[key + 1]!; position++) {
      if (!anchor.accepts(corpus, position)) continue
      for (let node: Node | undefined = root; node?.summary; ) {
        summaries.add(node.summary)
        node = node.children?.get(corpus.text.charCodeAt(position + node.depth))
      }
    }
  }
  for (const summary of summaries) summary.total--
}

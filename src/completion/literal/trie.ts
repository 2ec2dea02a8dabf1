// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import type { Corpus } from '../corpus.ts'
import type { Anchor } from './anchors.ts'
import { NO_MATCH, type Pattern } from './pattern.ts'

/** The positions that an anchor accepts, grouped by the characters that follow them. */
export interface Trie {
  readonly corpus: Corpus
  readonly anchor: Anchor
  readonly positions: Int32Array
  readonly root: Node
}

/** The positions at which the text goes on with the same `depth` characters: `positions[from]` up to `positions[to]`. */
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

/** A node that may hold matches, and the pattern's state after the node's characters. */
export interface Reached {
  readonly node: Node
  readonly state: number
}

/** Follows a pattern down to the nodes where it is complete, or where the trie ends. */
export function follow(start: Node, pattern: Pattern, from = 0, reached: Reached[] = []): Reached[] {
  let node: Node | undefined = start
  let state = from
  while (node?.children && state < pattern.text.length && pattern.isRigid(state)) {
    node = node.children.get(pattern.text.charCodeAt(state++))
  }
  if (!node) return reached
  if (!node.children || state === pattern.text.length) {
    reached.push({ node, state })
    return reached
  }
  for (const [code, child] of node.children) {
    const next = pattern.step(state, code)
    if (next !== NO_MATCH) follow(child, pattern, next, reached)
  }
  return reached
}

/** Takes a value, given by all of its keys, out of the totals. */
export function discount({ corpus, anchor, root }: Trie, keys: readonly number[]): void {
  if (!root.summary) return
  const summaries = new Set<Summary>()
  for (const key of keys) {
    for (let position = corpus.offsets[key]!; position < corpus.offsets[key + 1]!; position++) {
      if (!anchor.accepts(corpus, position)) continue
      for (let node: Node | undefined = root; node?.summary; ) {
        summaries.add(node.summary)
        node = node.children?.get(corpus.text.charCodeAt(position + node.depth))
      }
    }
  }
  for (const summary of summaries) summary.total--
}

import { type Corpus, keyAt } from '../corpus.ts'
import type { Pattern } from './pattern.ts'
import type { Reached } from './trie.ts'

/** With more than this left of a pattern, reading it again at each position of a repetitive key would be slow. */
const LONG_REST = 32

/** Calls `visit` with the key of each of a node's positions at which the pattern matches. A key may come many times. */
export function visitMatches(corpus: Corpus, pattern: Pattern, reached: Reached, visit: (key: number) => void): void {
  const { text } = corpus
  const { node, positions, state } = reached
  const rest = pattern.text.length - state
  if (rest === 0) {
    for (let at = node.from; at < node.to; at++) visit(keyAt(corpus, positions[at]!))
    return
  }

  const next = pattern.isRigid(state) ? pattern.text.charCodeAt(state) : undefined
  const longestWord = rest > LONG_REST ? longestWordOf(pattern.text) : undefined
  // The node has no children, so the positions of one key come together. Those before this one need no more reading.
  let settledUpTo = 0
  let checkedUpTo = 0
  for (let at = node.from; at < node.to; at++) {
    const position = positions[at]!
    if (position < settledUpTo || (next !== undefined && text.charCodeAt(position + node.depth) !== next)) continue
    if (longestWord !== undefined && position >= checkedUpTo) {
      checkedUpTo = corpus.offsets[keyAt(corpus, position) + 1]!
      if (!text.slice(corpus.offsets[keyAt(corpus, position)], checkedUpTo).includes(longestWord)) {
        settledUpTo = checkedUpTo
        continue
      }
    }
    if (pattern.read(text, position + node.depth, state) !== pattern.text.length) continue
    const key = keyAt(corpus, position)
    settledUpTo = corpus.offsets[key + 1]!
    visit(key)
  }
}

/** Every match has this as it stands. The last word wins a tie, because a reading finds it missing the latest. */
function longestWordOf(text: string): string {
  return text.split(' ').reduce((longest, word) => (word.length >= longest.length ? word : longest))
}

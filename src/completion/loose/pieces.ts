// A typo spoils at most one of several pieces of typed text that do not touch. So a key that matches with some typos
// has at least one of any such pieces intact, if there is one piece more than there are typos.
import { RUN_END } from '../literal/anchors.ts'
import { Pattern } from '../literal/pattern.ts'
import { type Reached, reach, type Trie } from '../literal/trie.ts'
import type { Term } from './term.ts'

/** Some pieces, as the nodes that hold their positions in a trie, and how many positions those are. */
export interface Pieces {
  readonly nodes: readonly Reached[]
  readonly size: number
}

const NO_PIECES: Pieces = { nodes: [], size: 0 }
const IMPOSSIBLE: Pieces = { nodes: [], size: Number.POSITIVE_INFINITY }

/** The `count` pieces of the terms that have the fewest positions between them, in a trie of all positions. */
export function rarestPieces(trie: Trie, terms: readonly Term[], count: number): Pieces {
  // By number of pieces: the best choice within the characters read so far, and then within one fewer, and so on.
  const history: Pieces[][] = [[NO_PIECES, ...Array<Pieces>(count).fill(IMPOSSIBLE)]]
  for (const { codes } of terms) {
    for (let end = 1; end <= codes.length; end++) {
      const best = history[0]!.slice()
      for (let length = 1; length <= Math.min(end, RUN_END); length++) {
        const reached = reach(trie, new Pattern(String.fromCodePoint(...codes.slice(end - length, end))))
        const positions = reached.reduce((sum, { node }) => sum + node.to - node.from, 0)
        // Within a term, one character is left between two pieces, so that a swap cannot spoil both.
        const earlier = history[length === end ? length - 1 : length]!
        for (let number = 1; number <= count; number++) {
          const { nodes, size } = earlier[number - 1]!
          if (size + positions < best[number]!.size)
            best[number] = { nodes: [...nodes, ...reached], size: size + positions }
        }
      }
      history.unshift(best)
    }
  }
  return history[0]![count]!
}

import { hasBit } from '../bits.ts'
import type { Corpus } from '../corpus.ts'
import { END_CODE, isSlash } from '../words.ts'

/** Where in a key a match may begin. Each anchor in use has a trie of the positions that it accepts. */
export interface Anchor {
  accepts(corpus: Corpus, position: number): boolean
  /** Down to this depth the trie is split finely. Deeper it is split only where values are much alike. */
  readonly fineDepth: number
  /** Whether its trie leaves out the corpus's head, where it accepts the same positions in every key. */
  readonly skipsHead: boolean
}

/** Of a run of one character, `ANYWHERE` accepts only the first position and this many at the end. */
export const RUN_END = 4

export const KEY_START: Anchor = {
  accepts: ({ starts }, at) => hasBit(starts, at),
  fineDepth: 256,
  skipsHead: false,
}

/** The start of the last step of a path. */
export const NAME_START: Anchor = {
  accepts({ text }, at) {
    if (at === 0 || !isSlash(text.charCodeAt(at - 1)) || text.charCodeAt(at) === END_CODE) return false
    let end = at
    while (text.charCodeAt(end) !== END_CODE && !isSlash(text.charCodeAt(end))) end++
    // A folder's name may have a slash after it.
    return text.charCodeAt(end) === END_CODE || text.charCodeAt(end + 1) === END_CODE
  },
  fineDepth: 12,
  skipsHead: false,
}

export const WORD_START: Anchor = {
  accepts: ({ wordStarts }, at) => hasBit(wordStarts, at),
  fineDepth: 12,
  skipsHead: true,
}

/** Any character, except in the middle of a long run, which would make the trie's size quadratic in the run's. */
export const ANYWHERE: Anchor = {
  accepts({ text }, at) {
    const code = text.charCodeAt(at)
    if (code === END_CODE) return false
    if (at === 0 || text.charCodeAt(at - 1) !== code) return true
    for (let next = at + 1; next <= at + RUN_END; next++) if (text.charCodeAt(next) !== code) return true
    return false
  },
  fineDepth: 4,
  skipsHead: true,
}

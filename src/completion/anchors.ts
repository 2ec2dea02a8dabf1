import { END_CODE } from './corpus.ts'
import type { Anchor } from './trie.ts'
import { isSecondHalf } from './utf16.ts'

const SPACE_CODE = 32
const OUTSIDE_WORD = /(?<![\p{L}\p{N}\p{M}])/uy

/** The start of a value or alias. */
export const KEY_START: Anchor = {
  accepts: (text, at) => at === 0 || text.charCodeAt(at - 1) === END_CODE,
  depth: 256,
}

/** Any character that does not follow a letter, digit or mark. */
export const WORD_START: Anchor = {
  accepts(text, at) {
    const before = at === 0 ? END_CODE : text.charCodeAt(at - 1)
    if ((before >= 97 && before <= 122) || (before >= 48 && before <= 57)) return false
    const code = text.charCodeAt(at)
    if (code === END_CODE || code === SPACE_CODE) return false
    if (before < 128) return true
    OUTSIDE_WORD.lastIndex = at
    return !isSecondHalf(code) && OUTSIDE_WORD.test(text)
  },
  depth: 12,
}

/** Any character. */
export const ANYWHERE: Anchor = {
  accepts: (text, at) => text.charCodeAt(at) !== END_CODE,
  depth: 4,
}

import { eachInSteps, type Work } from '../runtime/work.ts'
import { hasBit } from './bits.ts'
import { isSeparator, type Worded } from './words.ts'

/** A shorter list gains nothing from a head, and its trie may not be split as deep as one. */
const FEWEST_KEYS = 1000
const MAX_LENGTH = 200

/**
 * The words that every key starts with, such as the site of a list of URLs, up to the first separator after them.
 * They tell no key from another, so they are indexed and read once instead of once for each key.
 */
export function* findHead({ text, wordStarts }: Worded, offsets: Int32Array): Work<string> {
  const keys = offsets.length - 1
  let length = keys < FEWEST_KEYS ? 0 : Math.min(offsets[1]! - 1, MAX_LENGTH)
  const isSame = (at: number, other: number): boolean =>
    text.charCodeAt(at) === text.charCodeAt(other) && hasBit(wordStarts, at) === hasBit(wordStarts, other)

  yield* eachInSteps(keys, (key) => {
    let same = 0
    while (same < length && isSame(same, offsets[key]! + same)) same++
    length = same
  })
  const endsHead = (end: number): boolean =>
    isSeparator(text.charCodeAt(end - 1)) && !isSeparator(text.charCodeAt(end - 2))
  while (length > 1 && !endsHead(length)) length--
  return length > 1 ? text.slice(0, length) : ''
}

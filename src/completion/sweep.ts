// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
// The way out for long typed text against repetitive values, where nearly every position is a candidate that fails
// late. A sweep reads each key once, in time that does not depend on the length of the typed text.
import { addBit, type Bits } from './bits.ts'
import { END } from './corpus.ts'
import type { Trie } from './trie.ts'

/** Whether checking so many candidates one by one could cost more than a sweep. */
export function needsSweep({ corpus }: Trie, candidates: number, needle: string): boolean {
  return candidates * needle.length > 16 * corpus.text.length + 65_536
}

/** Adds to `found` each key that has `needle` where the trie's anchor allows, or with `typo`, nearly has it anywhere. */
export function sweep({ corpus: { text }, anchor }: Trie, needle: string, typo: boolean, found: Bits): void {
  const wanted = codePoints(needle)
  for (let start = 0, key = 0; start < text.length; key++) {
    const end = text.indexOf(END, start) + 1
    if (end - start >= wanted.length) {
      const letters = codePoints(text.slice(start, end))
      const has = typo
        ? nearlyContains(letters.subarray(0, -1), wanted)
        : contains(letters, wanted, (offset) => anchor.accepts(text, start + offset))
      if (has) addBit(found, key)
    }
    start = end
  }
}

function contains(letters: Int32Array, wanted: Int32Array, accepts: (offset: number) => boolean): boolean {
  const heads = sharedLengths(letters, wanted)
  for (let at = 0, offset = 0; at < letters.length; offset += letters[at++]! > 0xffff ? 2 : 1) {
    if (heads[at] === wanted.length && accepts(offset)) return true
  }
  return false
}

/** There is one typo where a matching head and a matching tail leave only that typo between them. */
function nearlyContains(letters: Int32Array, wanted: Int32Array): boolean {
  const heads = sharedLengths(letters, wanted)
  const tails = sharedLengths(letters.toReversed(), wanted.toReversed())
  const tailBefore = (end: number): number => (end > letters.length ? -1 : tails[letters.length - end]!)
  return heads.some((head, start) => {
    const end = start + wanted.length
    const rest = wanted.length - head - 1
    const swapped = rest > 0 && letters[start + head] === wanted[head + 1] && letters[start + head + 1] === wanted[head]
    return tailBefore(end - 1) >= rest || tailBefore(end) >= rest - Number(swapped) || tailBefore(end + 1) > rest
  })
}

/** For each position in `letters`, how much of `wanted` starts there. This is the Z algorithm. */
function sharedLengths(letters: Int32Array, wanted: Int32Array): Int32Array {
  const joined = new Int32Array(wanted.length + 1 + letters.length).fill(-1)
  joined.set(wanted)
  joined.set(letters, wanted.length + 1)
  const lengths = new Int32Array(joined.length)
  for (let at = 1, from = 0, to = 0; at < joined.length; at++) {
    let length = at < to ? Math.min(to - at, lengths[at - from]!) : 0
    while (at + length < joined.length && joined[length] === joined[at + length]) length++
    lengths[at] = length
    if (at + length <= to) continue
    from = at
    to = at + length
  }
  return lengths.subarray(wanted.length + 1)
}

function codePoints(text: string): Int32Array {
  const codes = new Int32Array(text.length)
  let count = 0
  for (const letter of text) codes[count++] = letter.codePointAt(0)!
  return codes.subarray(0, count)
}

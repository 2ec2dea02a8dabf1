// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import { isSecondHalf } from './anchors.ts'
import { addBit, type Bits, hasBit } from './bits.ts'
import { type Corpus, END_CODE, keyAt } from './corpus.ts'
import { type Candidates, candidatesFor, descend, sizeOf, type Trie } from './trie.ts'

const MIN_LETTERS = 4

/** Whether the text is long enough for a typo in it to be forgiven. */
export function forgivesTypo(needle: string): boolean {
  return needle.length >= 2 * MIN_LETTERS || [...needle].length >= MIN_LETTERS
}

/**
 * Adds to `found` each key that contains `needle` with at most one character added, dropped, changed, or swapped with
 * its neighbour. Cut the needle in two: the typo leaves one side whole, unless it swaps the characters at the cut.
 */
export function findWithTypo(corpus: Corpus, trie: Trie, needle: string, found: Bits): void {
  const cut = bestCut(trie, needle)
  const [left, right] = [needle.slice(0, cut), needle.slice(cut)]
  const [last, first] = [cut - widthBefore(needle, cut), cut + widthAt(needle, cut)]
  const swapped = needle.slice(0, last) + needle.slice(cut, first) + needle.slice(last, cut) + needle.slice(first)
  const { text } = corpus

  function check({ node, offset }: Candidates, matches: (start: number) => boolean): void {
    for (let at = node.from; at < node.to; at++) {
      const position = trie.positions[at]!
      const key = keyAt(corpus, position)
      if (position >= offset && !hasBit(found, key) && matches(position - offset)) addBit(found, key)
    }
  }

  check(candidatesFor(trie, left), (start) => nearlyFollows(text, start + cut, right) && text.startsWith(left, start))
  check(candidatesFor(trie, right), (start) => nearlyPrecedes(text, start, left) && text.startsWith(right, start))
  check(candidatesFor(trie, swapped), (start) => text.startsWith(swapped, start))
}

/** The cut whose two sides have the fewest candidates between them. */
function bestCut(trie: Trie, needle: string): number {
  const rarestAfter = new Float64Array(needle.length + 1).fill(Number.POSITIVE_INFINITY)
  for (let at = needle.length - 1; at > 0; at--) {
    rarestAfter[at] = Math.min(rarestAfter[at + 1]!, sizeOf(descend(trie, needle, at, needle.length)))
  }
  let best = 0
  let fewest = Number.POSITIVE_INFINITY
  let rarestBefore = Number.POSITIVE_INFINITY
  for (let cut = 1; cut < needle.length; cut++) {
    rarestBefore = Math.min(rarestBefore, sizeOf(descend(trie, needle, Math.max(0, cut - trie.anchor.depth), cut)))
    const count = rarestBefore + rarestAfter[cut]!
    if (count < fewest && !isSecondHalf(needle.charCodeAt(cut))) [best, fewest] = [cut, count]
  }
  return best
}

/** Whether `part`, give or take one typo, starts at `start`. */
function nearlyFollows(text: string, start: number, part: string): boolean {
  if (start >= text.length) return false
  let same = 0
  while (same < part.length && part.charCodeAt(same) === text.charCodeAt(start + same)) same++
  if (same === part.length) return true
  if (isSecondHalf(part.charCodeAt(same))) same--
  const at = start + same
  const rest = same + widthAt(part, same)
  if (equal(text, at, part, rest, part.length)) return true
  if (text.charCodeAt(at) === END_CODE) return false
  const width = widthAt(text, at)
  return (
    equal(text, at + width, part, rest, part.length) ||
    equal(text, at + width, part, same, part.length) ||
    (equal(text, at, part, rest, rest + width) &&
      equal(text, at + width, part, same, rest) &&
      equal(text, start + rest + width, part, rest + width, part.length))
  )
}

/** Whether `part`, give or take one typo, ends at `end`. */
function nearlyPrecedes(text: string, end: number, part: string): boolean {
  const start = end - part.length
  let same = part.length
  while (same > 0 && start + same > 0 && part.charCodeAt(same - 1) === text.charCodeAt(start + same - 1)) same--
  if (same === 0) return true
  if (same < part.length && isSecondHalf(part.charCodeAt(same))) same++
  const at = start + same
  const rest = same - widthBefore(part, same)
  if (equal(text, at - rest, part, 0, rest)) return true
  if (at === 0 || text.charCodeAt(at - 1) === END_CODE) return false
  const width = widthBefore(text, at)
  return (
    equal(text, at - width - rest, part, 0, rest) ||
    equal(text, at - width - same, part, 0, same) ||
    (equal(text, at - width, part, rest - width, rest) &&
      equal(text, start + rest - width, part, rest, same) &&
      equal(text, start, part, 0, rest - width))
  )
}

/** Whether `part`, from `from` up to `to`, stands in the text at `at`. */
function equal(text: string, at: number, part: string, from: number, to: number): boolean {
  if (at < 0 || from < 0 || to > part.length || at + to - from > text.length) return false
  for (let index = from; index < to; index++) {
    if (part.charCodeAt(index) !== text.charCodeAt(at + index - from)) return false
  }
  return true
}

function widthAt(text: string, at: number): number {
  return (text.charCodeAt(at) & 0xfc00) === 0xd800 ? 2 : 1
}

function widthBefore(text: string, at: number): number {
  return isSecondHalf(text.charCodeAt(at - 1)) ? 2 : 1
}

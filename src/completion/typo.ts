import type { Bits } from './bits.ts'
import { END_CODE } from './corpus.ts'
import { nearlyFollows, nearlyPrecedes } from './nearly.ts'
import { needsSweep, sweep } from './sweep.ts'
import { type Candidates, candidatesFor, descend, markKeys, type Node, sizeOf, type Trie } from './trie.ts'
import { isFirstHalf, isSecondHalf, widthAt, widthBefore } from './utf16.ts'

const MIN_LETTERS = 4

/** Candidates, and the test that each must pass unless all of them are known to match. */
type Check = [candidates: Candidates, matches: ((start: number) => boolean) | undefined]

/** Whether the text is long enough for a typo in it to be forgiven. */
export function forgivesTypo(needle: string): boolean {
  return needle.length >= 2 * MIN_LETTERS || [...needle].length >= MIN_LETTERS
}

/** Adds to `found` each key that contains `needle` with at most one typo. Every way to do so finds the same keys. */
export function findWithTypo(trie: Trie, needle: string, found: Bits): void {
  const [halves, variants] = [byHalves(trie, needle), byVariants(trie, needle)]
  const checks = cost(halves) < cost(variants) ? halves : variants
  if (needsSweep(trie, cost(checks), needle)) sweep(trie, needle, true, found)
  else for (const [candidates, matches] of checks) markKeys(trie, candidates, found, matches)
}

function cost(checks: Check[]): number {
  return checks.reduce((sum, [{ node }]) => sum + sizeOf(node), 0)
}

/** Best for short text: follows it down the trie, and at each character branches off for every possible typo. */
function byVariants(trie: Trie, needle: string): Check[] {
  const { text } = trie.corpus
  const checks: Check[] = []
  const matches = (start: number): boolean => nearlyFollows(text, start, needle)

  function branch(from: Node, rest: string): void {
    const node = descend(from, rest)
    const certain = node.depth === from.depth + rest.length
    if (sizeOf(node) > 0) checks.push([{ node, offset: 0 }, certain ? undefined : matches])
  }

  let node = trie.root
  for (let at = 0; node.children; ) {
    const letter = needle.slice(at, at + widthAt(needle, at))
    const rest = needle.slice(at + letter.length)
    branch(node, rest)
    // Dropping the first or the last character finds all that changing it, or adding one before it, would.
    if (rest === '') return checks
    const next = widthAt(rest, 0)
    branch(node, rest.slice(0, next) + letter + rest.slice(next))
    for (const [code, child] of at === 0 ? [] : node.children) {
      if (isFirstHalf(code)) checks.push([{ node: child, offset: 0 }, matches])
      else if (code !== END_CODE) for (const variant of [rest, letter + rest]) branch(child, variant)
    }
    node = descend(node, letter)
    at += letter.length
  }
  return [...checks, [{ node, offset: 0 }, matches]]
}

/** Best for long text: cuts it in two. The typo leaves one side whole, unless it swaps the characters at the cut. */
function byHalves(trie: Trie, needle: string): Check[] {
  const { text } = trie.corpus
  const cut = bestCut(trie, needle)
  const [left, right] = [needle.slice(0, cut), needle.slice(cut)]
  const [last, first] = [cut - widthBefore(needle, cut), cut + widthAt(needle, cut)]
  const swapped = needle.slice(0, last) + needle.slice(cut, first) + needle.slice(last, cut) + needle.slice(first)
  return [
    [candidatesFor(trie, left), (start) => nearlyFollows(text, start + cut, right) && text.startsWith(left, start)],
    [candidatesFor(trie, right), (start) => nearlyPrecedes(text, start, left) && text.startsWith(right, start)],
    [candidatesFor(trie, swapped), (start) => text.startsWith(swapped, start)],
  ]
}

/** The cut whose two sides have the fewest candidates between them. */
function bestCut({ root, anchor }: Trie, needle: string): number {
  const rarestAfter = new Float64Array(needle.length)
  for (let cut = needle.length - 1, rarest = sizeOf(root); cut > 0; cut--) {
    rarest = Math.min(rarest, sizeOf(descend(root, needle, cut)))
    rarestAfter[cut] = rarest
  }
  let best = 0
  let fewest = Number.POSITIVE_INFINITY
  for (let cut = 1, rarest = sizeOf(root); cut < needle.length; cut++) {
    rarest = Math.min(rarest, sizeOf(descend(root, needle, Math.max(0, cut - anchor.depth), cut)))
    const count = rarest + (rarestAfter[cut] ?? 0)
    if (count < fewest && !isSecondHalf(needle.charCodeAt(cut))) [best, fewest] = [cut, count]
  }
  return best
}

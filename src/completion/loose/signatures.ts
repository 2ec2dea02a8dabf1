// A signature says which features a key has: letters, initials of words, and pairs of neighbouring letters. Features
// share bits, so a signature can only rule a key out. Each feature is stored as a set of keys, to test 32 at a time.

import { inSteps, type Work } from '../../runtime/work.ts'
import { countBits, hasBit } from '../bits.ts'
import type { Corpus } from '../corpus.ts'
import { codePointAt, isDigit, isSeparator } from '../words.ts'

/** Each ASCII letter and digit has a class of its own, which it shares with other scripts' characters. */
const CLASSES = 36
/** A key that has a letter several times has a feature for each of the first few. */
const COUNTED = 4
const INITIALS_FROM = CLASSES * COUNTED
export const EVERY_KEY = INITIALS_FROM + CLASSES
const PAIRS_FROM = EVERY_KEY + 1
const FEATURES = 512

export interface Signatures {
  /** How many keys there are. */
  readonly size: number
  /** What every key starts with. Its letters are not counted, since they would hide those of the rest. */
  readonly head: string
  /** How many 32-bit words a set of keys takes. */
  readonly width: number
  /** The set of keys that have each feature, one set after another. */
  readonly sets: Int32Array
  /** By feature: the share of the keys that have it. */
  readonly shares: Float32Array
}

function classOf(code: number): number {
  if (code >= 97 && code <= 122) return code - 97
  return isDigit(code) ? code - 48 + 26 : code % CLASSES
}

/** The feature of having a letter at least `times` times after the head. */
export function letterFeature(code: number, times = 1): number {
  return classOf(code) * COUNTED + Math.min(times, COUNTED) - 1
}

/** The features of having each of some letters as often as it is among them. */
export function letterFeatures(codes: readonly number[]): number[] {
  return codes.map((code, index) =>
    letterFeature(code, codes.filter((other, at) => other === code && at <= index).length),
  )
}

/** Whether a letter's feature is that of having it more than once. */
export function isRepeat(feature: number): boolean {
  return feature % COUNTED > 0
}

export function initialFeature(code: number): number {
  return INITIALS_FROM + classOf(code)
}

export function pairFeature(first: number, second: number): number {
  const hash = Math.imul(Math.imul(first, 0x2c1b3c6d) ^ second, 0x9e3779b1) >>> 16
  return PAIRS_FROM + ((hash * (FEATURES - PAIRS_FROM)) >>> 16)
}

export function* buildSignatures(corpus: Corpus): Work<Signatures> {
  const size = corpus.entries.length
  const width = (size + 31) >>> 5
  const sets = new Int32Array(FEATURES * width)
  const counts = new Int32Array(FEATURES)
  const block = new Int32Array(FEATURES)

  function addBlocks(from: number, to: number): void {
    for (let word = from; word < to; word++) {
      for (let key = word * 32; key < Math.min(size, word * 32 + 32); key++) addFeatures(corpus, key, block)
      for (let feature = 0; feature < FEATURES; feature++) {
        sets[feature * width + word] = block[feature]!
        counts[feature]! += countBits(block[feature]!)
      }
      block.fill(0)
    }
  }

  yield* inSteps(0, width, addBlocks, 16)
  return { size, head: corpus.head, width, sets, shares: new Float32Array(counts).map((count) => count / size) }
}

/** Sets a key's bit, in the words that it shares with 31 others, for each feature that it has. */
function addFeatures({ text, head, offsets, wordStarts }: Corpus, key: number, block: Int32Array): void {
  const bit = 1 << key
  const afterHead = offsets[key]! + head.length
  let before = 0
  block[EVERY_KEY]! |= bit
  for (let at = offsets[key]!, end = offsets[key + 1]! - 1; at < end; at++) {
    const code = codePointAt(text, at)
    if (!isSeparator(code)) {
      if (at >= afterHead) countLetter(block, letterFeature(code), bit)
      if (hasBit(wordStarts, at)) block[initialFeature(code)]! |= bit
      if (!isSeparator(before)) block[pairFeature(before, code)]! |= bit
    }
    before = code
    if (code > 0xffff) at++
  }
}

function countLetter(block: Int32Array, once: number, bit: number): void {
  for (let times = COUNTED - 1; times > 0; times--) block[once + times]! |= block[once + times - 1]! & bit
  block[once]! |= bit
}

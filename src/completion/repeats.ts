import { eachInSteps, type Work } from '../runtime/work.ts'
import { type Choice, valueIn } from './entries.ts'

/** Links the keys that find the same value. */
export interface Repeats {
  /** By key: the first key of its value. */
  readonly firstKeys: Int32Array
  /** By key: the next key of its value, or 0 if it is the last. */
  readonly nextKeys: Int32Array
}

/** Uses a hash table of fixed size, because a `Map` of a million strings stalls each time that it grows. */
export function* findRepeats(entries: readonly Choice[]): Work<Repeats | undefined> {
  const firstKeys = new Int32Array(entries.length)
  const nextKeys = new Int32Array(entries.length)
  const shift = Math.clz32(entries.length | 1) - 1
  const latestKeys = new Int32Array(2 ** (32 - shift)).fill(-1)
  const seed = (Math.random() * 2 ** 32) | 0
  let hasRepeats = false

  yield* eachInSteps(entries.length, (key) => {
    const value = valueIn(entries[key]!)
    let slot = hash(value, seed) >>> shift
    while (latestKeys[slot]! >= 0 && valueIn(entries[latestKeys[slot]!]!) !== value) {
      slot = (slot + 1) & (latestKeys.length - 1)
    }
    const previous = latestKeys[slot]!
    latestKeys[slot] = key
    firstKeys[key] = previous < 0 ? key : firstKeys[previous]!
    if (previous < 0) return
    nextKeys[previous] = key
    hasRepeats = true
  })
  return hasRepeats ? { firstKeys, nextKeys } : undefined
}

function hash(text: string, seed: number): number {
  let state = seed
  for (let at = 0; at < text.length; at++) {
    state = Math.imul(state ^ (state >>> 15) ^ text.charCodeAt(at), 0x9e3779b1)
  }
  return state
}

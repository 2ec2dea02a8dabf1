// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import { addBit, type Bits, countBits, createBits } from './bits.ts'
import { addCondition, type Conditions, compileConditions, type Narrow } from './conditions.ts'
import { fold } from './fold.ts'
import { STEP, type Work } from './work.ts'

/** A value to suggest, alone or with other ways to find it and conditions on offering it. */
export type Choice =
  | string
  | {
      readonly value: string
      readonly title?: string | undefined
      /** Other text that finds the value: `Germany` for `DE`. */
      readonly aliases?: readonly string[] | undefined
      /** Offers the entry only while each of these arguments is unfilled, or equal once folded. */
      readonly when?: Readonly<Record<string, string>> | undefined
    }

/** Ends each key. Folding turns line breaks into spaces, so no typed text matches across one. */
export const END = '\n'
export const END_CODE = 10

/** A list laid out for searching. A key is a folded value or alias; keys are numbered in the order given. */
export interface Corpus {
  /** Every key, each followed by `END`. */
  readonly text: string
  /** By key: the value that it finds, as given. */
  readonly values: readonly string[]
  /** By key: the first key that finds the same value, which serves as the value's number. */
  readonly valueIds: Int32Array
  /** The keys whose value another key finds too. */
  readonly repeated: Bits
  /** The positions in `text` at which a key starts. */
  readonly starts: Bits
  /** By word of `starts`: how many keys start before it. */
  readonly startsBefore: Int32Array
  readonly narrow: Narrow
}

/** The key that a position of the text belongs to. */
export function keyAt({ starts, startsBefore }: Corpus, position: number): number {
  const word = position >>> 5
  return startsBefore[word]! + countBits(starts[word]! << (31 - (position & 31))) - 1
}

/** Checks, folds and lays out a list. */
export function* readCorpus(list: Iterable<Choice>): Work<Corpus> {
  if (typeof list !== 'object' || list === null || !(Symbol.iterator in list)) {
    throw new TypeError(`choices() needs a list of values, or a function that returns one, but got ${kindOf(list)}.`)
  }
  const values: string[] = []
  const conditions: Conditions = new Map()
  const parts: string[] = []
  // Taken at once: between pauses a collection could change, and a database cursor would hold its connection.
  const entries = [...list]
  let index = 0

  function readPart(): string {
    const keys: string[] = []
    for (let length = 0; length < STEP && index < entries.length; index++) {
      const entry = entries[index]!
      const from = keys.length
      if (typeof entry === 'string') {
        keys.push(fold(entry))
        values.push(entry)
      } else {
        checkEntry(entry, index)
        const firstKey = values.length
        for (const name of [...(entry.title ? [entry.title] : []), entry.value, ...(entry.aliases ?? [])]) {
          keys.push(fold(name))
          values.push(entry.value)
        }
        for (const [argument, value] of Object.entries(entry.when ?? {})) {
          addCondition(conditions, argument, value, firstKey, values.length)
        }
      }
      for (let at = from; at < keys.length; at++) length += keys[at]!.length + 1
    }
    return keys.join(END)
  }

  while (index < entries.length) {
    parts.push(readPart())
    yield
  }
  const text = [...parts, ''].join(END)
  const narrow = yield* compileConditions(conditions, values.length)
  return { text, values, narrow, ...(yield* findStarts(text)), ...(yield* numberValues(values)) }
}

function* findStarts(text: string): Work<Pick<Corpus, 'starts' | 'startsBefore'>> {
  const starts = createBits(text.length)
  const startsBefore = new Int32Array(starts.length)
  for (let at = 0, key = 0; at < text.length; at = text.indexOf(END, at) + 1) {
    addBit(starts, at)
    if (++key % STEP === 0) yield
  }
  for (let word = 1; word < starts.length; word++) {
    startsBefore[word] = startsBefore[word - 1]! + countBits(starts[word - 1]!)
  }
  return { starts, startsBefore }
}

/** Finds repeated values with a table of fixed size: a `Map` of a million strings stalls each time that it grows. */
function* numberValues(values: readonly string[]): Work<Pick<Corpus, 'valueIds' | 'repeated'>> {
  const valueIds = new Int32Array(values.length)
  const repeated = createBits(values.length)
  const shift = Math.clz32(values.length | 1) - 1
  const slots = new Int32Array(2 ** (32 - shift)).fill(-1)
  const seed = (Math.random() * 2 ** 32) | 0

  function firstKeyOf(value: string, key: number): number {
    let slot = hash(value, seed) >>> shift
    while (slots[slot]! >= 0 && values[slots[slot]!] !== value) slot = (slot + 1) & (slots.length - 1)
    if (slots[slot]! < 0) slots[slot] = key
    return slots[slot]!
  }

  for (let key = 0, length = 0; key < values.length; key++) {
    const value = values[key]!
    const id = key > 0 && value === values[key - 1] ? valueIds[key - 1]! : firstKeyOf(value, key)
    valueIds[key] = id
    if (id !== key) for (const member of [id, key]) addBit(repeated, member)
    length += value.length + 1
    if (length > STEP) {
      length = 0
      yield
    }
  }
  return { valueIds, repeated }
}

function hash(text: string, seed: number): number {
  let state = seed
  for (let at = 0; at < text.length; at++) {
    state = Math.imul(state ^ (state >>> 15) ^ text.charCodeAt(at), 0x9e3779b1)
  }
  return state
}

function checkEntry(entry: Exclude<Choice, string>, index: number): void {
  const fault = faultOf(entry)
  if (fault) throw new TypeError(`choices(): the entry at index ${index} ${fault}.`)
}

function faultOf(entry: Exclude<Choice, string>): string | undefined {
  if (typeof entry !== 'object' || entry === null) return `is ${kindOf(entry)}; give a string or { value: string }`
  const { value, aliases, when } = entry
  if (typeof value !== 'string') return `has ${kindOf(value)} as its "value"; give a string`
  if (aliases !== undefined && !(Array.isArray(aliases) && aliases.every(isString))) {
    return 'has "aliases" that are not an array of strings; write aliases: ["other name"]'
  }
  if (when !== undefined && !(kindOf(when) === 'an object' && Object.values(when).every(isString))) {
    return 'has a "when" that is not an object of strings; write when: { argument: "value" }'
  }
  return undefined
}

function isString(value: unknown): boolean {
  return typeof value === 'string'
}

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value)
  if (value instanceof Promise) return 'a promise'
  if (Array.isArray(value)) return 'an array'
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`
}

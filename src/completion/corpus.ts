import { eachInSteps, inSteps, STEP, type Work } from '../runtime/work.ts'
import { addBit, type Bits, countBits, createBits } from './bits.ts'
import { addCondition, type Conditions, compileConditions, type Narrow } from './conditions.ts'
import { bytesOf, type Choice, tooLarge, valueIn } from './entries.ts'
import { fold } from './fold.ts'
import { findHead } from './head.ts'
import { findRepeats, type Repeats } from './repeats.ts'
import { END, markHumps, markWordStarts, type Worded } from './words.ts'

/** The keys are joined into one string, and V8's longest has about 536 million characters. */
const MAX_CHARACTERS = 500_000_000

/**
 * A list laid out for searching. A key is a folded title, value or alias. Keys are numbered in the order given,
 * except that the values of titled entries come last, which is how a title is searched ahead of a value.
 */
export interface Corpus extends Worded {
  /** Every key, each followed by `END`. */
  readonly text: string
  /** What every key starts with. It may be empty. */
  readonly head: string
  /** By key: the entry that it finds. */
  readonly entries: readonly Choice[]
  /** Roughly the memory that the entries hold. */
  readonly entryBytes: number
  /** The first key that is the value of a titled entry. */
  readonly titledValuesFrom: number
  /** By key, and one beyond: where it starts in `text`. */
  readonly offsets: Int32Array
  /** The positions in `text` at which a key starts. */
  readonly starts: Bits
  /** By word of `starts`: how many keys start before it. */
  readonly startsBefore: Int32Array
  /** Absent if each value has just one key. */
  readonly repeats: Repeats | undefined
  readonly narrow: Narrow
}

/** The key that a position of the text belongs to. */
export function keyAt({ starts, startsBefore }: Corpus, position: number): number {
  const word = position >>> 5
  return startsBefore[word]! + countBits(starts[word]! << (31 - (position & 31))) - 1
}

/** The first key that finds the same value, which serves as the value's number. */
export function valueIdOf({ repeats }: Corpus, key: number): number {
  return repeats ? repeats.firstKeys[key]! : key
}

/** Every key that finds the same value as `key`, in order. */
export function keysOfValue(corpus: Corpus, key: number): number[] {
  const keys = [valueIdOf(corpus, key)]
  for (let next = corpus.repeats?.nextKeys[keys[0]!]; next; next = corpus.repeats?.nextKeys[next]) keys.push(next)
  return keys
}

/** Folds and lays out checked entries. `wordStarts` stays empty unless `withWords`. */
export function* buildCorpus(list: readonly Choice[], withWords: boolean): Work<Corpus> {
  const { names, entries, entryBytes, titledValuesFrom, conditions } = yield* listKeys(list)
  const { text, offsets } = yield* joinFolded(names)
  const worded = { text, wordStarts: createBits(withWords ? text.length : 0) }
  if (withWords) {
    yield* inSteps(0, text.length, (from, to) => markWordStarts(worded, from, to))
    yield* eachInSteps(names.length, (key) => markHumps(worded, names[key]!, offsets[key]!))
  }

  const starts = createBits(text.length)
  yield* eachInSteps(names.length, (key) => addBit(starts, offsets[key]!))
  const startsBefore = new Int32Array(starts.length)
  yield* inSteps(1, starts.length, (from, to) => {
    for (let word = from; word < to; word++) startsBefore[word] = startsBefore[word - 1]! + countBits(starts[word - 1]!)
  })

  const head = withWords ? yield* findHead(worded, offsets) : ''
  const repeats = yield* findRepeats(entries)
  const narrow = yield* compileConditions(conditions, entries.length)
  const { wordStarts } = worded
  return {
    text,
    wordStarts,
    head,
    entries,
    entryBytes,
    titledValuesFrom,
    offsets,
    starts,
    startsBefore,
    repeats,
    narrow,
  }
}

/** Gives each key's text before folding, and its entry. */
function* listKeys(list: readonly Choice[]) {
  const names: string[] = []
  const entries: Choice[] = []
  const conditions: Conditions = new Map()
  const titled: Choice[] = []
  let characters = 0
  let entryBytes = 0

  function addKey(name: string, entry: Choice): void {
    characters += name.length + 1
    if (characters > MAX_CHARACTERS) throw tooLarge(MAX_CHARACTERS, 'characters')
    if (typeof entry !== 'string' && entry.when) addCondition(conditions, entry.when, names.length)
    names.push(name)
    entries.push(entry)
  }

  yield* eachInSteps(list.length, (index) => {
    const entry = list[index]!
    entryBytes += bytesOf(entry)
    if (typeof entry === 'string') return addKey(entry, entry)
    if (entry.title) titled.push(entry)
    for (const name of [entry.title || entry.value, ...(entry.aliases ?? [])]) addKey(name, entry)
  })
  const titledValuesFrom = names.length
  yield* eachInSteps(titled.length, (index) => addKey(valueIn(titled[index]!), titled[index]!))
  // An array that grew by `push` has room to spare, and this one is kept.
  return { names, entries: entries.slice(), entryBytes, titledValuesFrom, conditions }
}

function* joinFolded(names: readonly string[]): Work<Pick<Corpus, 'text' | 'offsets'>> {
  const offsets = new Int32Array(names.length + 1)
  const parts: string[] = []
  let key = 0

  function foldPart(): string {
    const keys: string[] = []
    for (const stop = offsets[key]! + STEP; key < names.length && offsets[key]! < stop; key++) {
      const folded = fold(names[key]!)
      const end = offsets[key]! + folded.length + 1
      if (end > MAX_CHARACTERS) throw tooLarge(MAX_CHARACTERS, 'characters')
      offsets[key + 1] = end
      keys.push(folded)
    }
    return keys.join(END)
  }

  while (key < names.length) {
    parts.push(foldPart())
    yield
  }
  return { text: [...parts, ''].join(END), offsets }
}

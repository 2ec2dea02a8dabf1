// Ranks tools for a query with BM25F: a word counts by how rare it is, and by where in a tool it stands.
import { stem as stemOf } from 'porter2'
import type { Tool, Work } from '../../../index.ts'
import { Vocabulary } from './vocabulary.ts'
import { importanceOf, isFunctionWord, wordsOf } from './words.ts'

/** BM25's k1: how slowly the repeats of a word stop adding to a score. */
const SATURATION = 2
/** What a score is multiplied by if the query has all of a name of several words. Only the leading tools are tried. */
const WHOLE_NAME = 1.5
const RUNNERS_UP = 20
const MAX_QUERY_LENGTH = 2000
const MAX_QUERY_WORDS = 100
const MAX_SCHEMA_DEPTH = 4
const SENTENCE_END = /[.!?]\s|[。！？]|\n\r?\n/

interface Field {
  readonly textOf: (tool: Tool) => string
  readonly weight: number
  /** BM25's b: how far a word counts for less in a text that is longer than the average. */
  readonly dilution: number
}

const NAME: Field = { textOf: (tool) => tool.name, weight: 3, dilution: 0.5 }
const FIELDS: readonly Field[] = [
  NAME,
  { textOf: summaryOf, weight: 0.7, dilution: 0.5 },
  { textOf: (tool) => tool.description ?? '', weight: 1, dilution: 0.6 },
  { textOf: (tool) => schemaText(tool.inputSchema, MAX_SCHEMA_DEPTH), weight: 0.4, dilution: 0.6 },
]

/** The places of the tools that have a stem, and beside each how often it has it, weighted by field and length. */
interface Postings {
  readonly places: number[]
  readonly counts: number[]
}

/** The words of each field of a tool. Callers who see different lists share this work. */
const wordsByTool = new WeakMap<Tool, readonly string[][]>()

/** Indexes a list of tools, a tool at a time. */
export function* buildToolIndex(tools: readonly Tool[]): Work<ToolIndex> {
  const texts: (readonly string[][])[] = []
  for (const tool of tools) {
    texts.push(fieldsOf(tool))
    yield
  }
  const averages = FIELDS.map((_, field) => averageLength(texts.map((fields) => fields[field] as string[])))
  const byStem = new Map<string, Postings>()
  const byWord = new Map<string, Postings>()
  const vocabulary = new Vocabulary()

  /** Files a new word under the postings of its stem. */
  function learn(word: string): Postings {
    const stem = stemOf(word)
    const postings = byStem.get(stem) ?? { places: [], counts: [] }
    byStem.set(stem, postings)
    byWord.set(word, postings)
    vocabulary.add(word, stem)
    return postings
  }

  function addTool(place: number): void {
    for (const [field, { weight, dilution }] of FIELDS.entries()) {
      const words = texts[place]?.[field] as string[]
      const count = weight / (1 - dilution + (dilution * words.length) / (averages[field] as number))
      for (const word of words) addTo(byWord.get(word) ?? learn(word), place, count)
    }
  }

  for (const place of tools.keys()) {
    addTool(place)
    yield
  }
  return new ToolIndex(tools, byStem, vocabulary)
}

/** A search over one list of tools. Nothing outside that list affects a ranking. */
export class ToolIndex {
  readonly #tools: readonly Tool[]
  readonly #placesByName: ReadonlyMap<string, number>
  readonly #postings: ReadonlyMap<string, Postings>
  readonly #vocabulary: Vocabulary

  constructor(tools: readonly Tool[], postings: ReadonlyMap<string, Postings>, vocabulary: Vocabulary) {
    this.#tools = tools
    this.#placesByName = new Map(tools.map(({ name }, place) => [name, place]))
    this.#postings = postings
    this.#vocabulary = vocabulary
  }

  /** The best `limit` tools, best first. A query that is a tool's name finds that tool first. */
  *search(query: string, limit: number): Work<Tool[]> {
    const repeats = new Map<string, number>()
    for (const word of wordsOf(query.slice(0, MAX_QUERY_LENGTH)).slice(0, MAX_QUERY_WORDS)) {
      repeats.set(word, (repeats.get(word) ?? 0) + 1)
    }
    const words = [...repeats.keys()]
    const subjects = words.filter((word) => !isFunctionWord(word))
    const scores = new Float32Array(this.#tools.length)
    const given = new Float32Array(this.#tools.length)
    for (const word of subjects) {
      const importance = importanceOf(word) * Math.sqrt(repeats.get(word) as number)
      this.#score(this.#vocabulary.readingsOf(word), importance, scores, given.fill(0))
      yield
    }
    // Function words reorder the tools that the others found, and find none themselves unless there are no others.
    for (const word of words.filter(isFunctionWord)) {
      this.#score(new Map([[stemOf(word), 1]]), importanceOf(word), scores, given.fill(0), subjects.length > 0)
    }
    const stems = new Set(words.map(stemOf))
    for (const place of placesOfHighest(scores, limit + RUNNERS_UP)) {
      const [name = []] = fieldsOf(this.#tools[place] as Tool)
      if (name.length > 1 && name.every((word) => stems.has(stemOf(word))))
        scores[place] = (scores[place] as number) * WHOLE_NAME
    }
    const named = this.#placesByName.get(query.trim())
    if (named !== undefined) scores[named] = Number.POSITIVE_INFINITY
    return placesOfHighest(scores, limit).map((place) => this.#tools[place] as Tool)
  }

  /** Adds one word's score. Each tool gets that of its best reading; `given` has what it has got so far. */
  #score(
    readings: ReadonlyMap<string, number>,
    importance: number,
    scores: Float32Array,
    given: Float32Array,
    onlyFound = false,
  ): void {
    const [ownStem] = readings.keys()
    const ownSpread = this.#postings.get(ownStem as string)?.places.length ?? 0
    for (const [stem, worth] of readings) {
      const postings = this.#postings.get(stem)
      if (!postings) continue
      const { places, counts } = postings
      // A rare look-alike must not count for more than the word that was typed.
      const spread = Math.max(ownSpread, places.length)
      const weight = importance * worth * Math.log(1 + (scores.length - spread + 0.5) / (spread + 0.5))
      for (let at = 0; at < places.length; at++) {
        const place = places[at] as number
        const count = counts[at] as number
        const score = (weight * count) / (count + SATURATION)
        const gain = score - (given[place] as number)
        if (gain <= 0 || (onlyFound && scores[place] === 0)) continue
        given[place] = score
        scores[place] = (scores[place] as number) + gain
      }
    }
  }
}

function addTo({ places, counts }: Postings, place: number, count: number): void {
  const last = places.length - 1
  if (last >= 0 && places[last] === place) {
    counts[last] = (counts[last] as number) + count
  } else {
    places.push(place)
    counts.push(count)
  }
}

/** Where the highest scores above zero are, highest first. Of equal scores, the earlier comes first. */
function placesOfHighest(scores: Float32Array, limit: number): number[] {
  const best: number[] = []
  let bar = 0
  for (let place = 0; place < scores.length; place++) {
    const score = scores[place] as number
    if (score <= bar) continue
    best.splice(best.findLastIndex((other) => (scores[other] as number) >= score) + 1, 0, place)
    if (best.length > limit) best.pop()
    if (best.length === limit) bar = scores[best.at(-1) as number] as number
  }
  return best
}

function fieldsOf(tool: Tool): readonly string[][] {
  let fields = wordsByTool.get(tool)
  if (!fields) {
    // A function word counts only in a name, where it tells `sign_in` from `sign_out`.
    fields = FIELDS.map((field) =>
      wordsOf(field.textOf(tool)).filter((word) => field === NAME || !isFunctionWord(word)),
    )
    wordsByTool.set(tool, fields)
  }
  return fields
}

function averageLength(texts: readonly string[][]): number {
  const present = texts.filter((words) => words.length > 0)
  return present.reduce((sum, words) => sum + words.length, 0) / present.length
}

/** A long description says what the tool does first, and then how to use it. */
function summaryOf({ title, annotations, description }: Tool): string {
  const [firstSentence] = (description ?? '').trimStart().split(SENTENCE_END, 1)
  return `${title ?? annotations?.title ?? ''} ${firstSentence}`
}

/** The names, descriptions and allowed values of the parameters. */
function schemaText(schema: unknown, depth: number): string {
  if (typeof schema !== 'object' || schema === null || depth === 0) return ''
  const { description, enum: values, properties, items, anyOf, oneOf, allOf } = schema as Record<string, unknown>
  const inner = [Object.values(properties ?? {}), items, anyOf, oneOf, allOf].flat()
  return [description, values, Object.keys(properties ?? {}), inner.map((part) => schemaText(part, depth - 1))]
    .flat()
    .filter((text) => typeof text === 'string')
    .join(' ')
}

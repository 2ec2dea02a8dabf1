import { atOnce, until, type Work } from '../runtime/work.ts'
import { conditionOf } from './conditions.ts'
import { type Choice, valueIn } from './entries.ts'
import type { Indexing } from './match-modes.ts'
import { buildSegment, type Segment } from './segment.ts'

/** A segment is merged with the later ones once it is less than this many times their size. */
const SMALL_GROWTH = 24
const LARGE_GROWTH = 4
const LARGE_SEGMENT = 50_000
/** How long a change spends on merging, for each entry or value in it. It spends more while merges pile up. */
const MERGE_MS = 0.1
const LONGEST_MERGE_MS = 20
/** Keeps a merged segment well within the size of list that can be indexed. */
const MAX_MERGED_BYTES = 2 ** 30

/** Neighbouring segments that are being built into one. They serve searches until it is ready. */
interface Merge {
  readonly parts: readonly Segment[]
  readonly work: Work<Segment>
  /** The values that have been removed from the parts since the merge began. */
  readonly removed: string[]
}

/**
 * A changing list as a row of segments, oldest and largest first. Each value is in just one of them, so their totals
 * add up. Added entries make a new segment, and each change does a little of the merging that keeps the row short.
 */
export class Segments {
  readonly #indexing: Indexing
  readonly #row: Segment[]
  /** The latest is the smallest, and is worked on first. */
  readonly #merges: Merge[] = []

  constructor(first: Segment, indexing: Indexing) {
    this.#indexing = indexing
    this.#row = [first]
  }

  get row(): readonly Segment[] {
    return this.#row
  }

  /** Adds checked entries. Each replaces those that have the same value and the same conditions. */
  add(entries: readonly Choice[]): void {
    if (entries.length === 0) return
    const replaced = new Map<string, Set<string>>()
    for (const entry of entries) {
      replaced.set(valueIn(entry), (replaced.get(valueIn(entry)) ?? new Set<string>()).add(conditionOf(entry)))
    }
    // A value's other entries move with it, so that it stays in one segment.
    const moved = [...replaced].flatMap(([value, conditions]) =>
      this.#row.flatMap((segment) => segment.entriesOf(value)).filter((entry) => !conditions.has(conditionOf(entry))),
    )
    // Built before anything is removed, since a list that is too large is refused.
    const added = atOnce(buildSegment([...moved, ...entries], this.#indexing))
    for (const value of replaced.keys()) this.#remove(value)
    this.#row.push(added)
    this.#tidy(entries.length)
  }

  delete(values: readonly string[]): void {
    for (const value of values) this.#remove(value)
    this.#tidy(values.length)
  }

  /** The entries, in order. */
  entries(): Choice[] {
    return atOnce(entriesOf(this.#row))
  }

  #remove(value: string): void {
    const holder = this.#row.find((segment) => segment.remove(value))
    if (holder) this.#merges.find(({ parts }) => parts.includes(holder))?.removed.push(value)
  }

  #tidy(changes: number): void {
    this.#planMerge()
    const deadline = performance.now() + Math.min(changes * MERGE_MS * this.#merges.length ** 2, LONGEST_MERGE_MS)
    for (let merge = this.#merges.at(-1); merge; merge = this.#merges.at(-1)) {
      const step = until(merge.work, deadline)
      if (!step.done) return
      this.#merges.pop()
      this.#row.splice(this.#row.indexOf(merge.parts[0] as Segment), merge.parts.length, step.value)
    }
  }

  /** Starts to merge the longest run of last segments whose first is too small to stay apart, or is mostly removed. */
  #planMerge(): void {
    const lastBusy = this.#merges.at(-1)?.parts.at(-1)
    let from: number | undefined
    for (let index = this.#row.length - 1, later = 0, bytes = 0; index >= 0; index--) {
      const segment = this.#row[index] as Segment
      bytes += segment.bytes
      if (segment === lastBusy || bytes > MAX_MERGED_BYTES) break
      if (isOutgrown(segment, later) || segment.isMostlyRemoved) from = index
      later += segment.size
    }
    if (from === undefined) return
    const parts = this.#row.slice(from)
    const removed: string[] = []
    this.#merges.push({ parts, removed, work: merged(parts, removed, this.#indexing) })
  }
}

/** Small segments are merged eagerly, to keep searches short. A large one waits, since merging it is a long job. */
function isOutgrown({ size }: Segment, laterSize: number): boolean {
  return size < laterSize * (size < LARGE_SEGMENT ? SMALL_GROWTH : LARGE_GROWTH)
}

function* entriesOf(segments: readonly Segment[]): Work<Choice[]> {
  const entries: Choice[] = []
  for (const segment of segments) yield* segment.copyEntriesTo(entries)
  return entries
}

function* merged(parts: readonly Segment[], removed: readonly string[], indexing: Indexing): Work<Segment> {
  const segment = yield* buildSegment(yield* entriesOf(parts), indexing)
  // The list grows while this loop is paused, and the loop takes in what is appended.
  for (const [index, value] of removed.entries()) {
    segment.remove(value)
    if (index % 8 === 7) yield
  }
  return segment
}

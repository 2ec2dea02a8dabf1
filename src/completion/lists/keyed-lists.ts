import type { Awaitable } from '../../runtime/awaitable.ts'
import { atOnce } from '../../runtime/work.ts'
import type { Filled } from '../conditions.ts'
import { kindOf } from '../entries.ts'
import { buildIndex, type LiveIndex } from '../live-index.ts'
import type { Change, Lists, Reporter } from './lists.ts'
import { type Loaded, LoadedList, type LoadingOptions } from './loaded-list.ts'

/** What a list is charged before it has any values, so that keys made up by a caller are bounded too. */
const BYTES_PER_LIST = 2048

interface Held {
  readonly list: LoadedList
  /** The list's share of the total, as of the last time that it was weighed. */
  bytes: number
}

/** A loaded list for each key. When they hold too much memory, the least recently used are dropped. */
export class KeyedLists<Ex extends Reporter> implements Lists<Ex> {
  readonly #loader: (key: string) => Loaded
  readonly #keyOf: (filled: Filled, ex: Ex) => string | undefined
  readonly #maxBytes: number
  readonly #options: LoadingOptions
  /** In order of use, the latest last. */
  readonly #held = new Map<string, Held>()
  readonly #empty: LiveIndex
  #bytes = 0

  constructor(
    loader: (key: string) => Loaded,
    keyOf: (filled: Filled, ex: Ex) => string | undefined,
    maxBytes: number,
    options: LoadingOptions,
  ) {
    this.#loader = loader
    this.#keyOf = keyOf
    this.#maxBytes = maxBytes
    this.#options = options
    this.#empty = atOnce(buildIndex([], options.indexing))
  }

  indexFor(filled: Filled | undefined, ex: Ex | undefined): Awaitable<LiveIndex> {
    const key = this.#keyOf(filled ?? {}, ex as Ex)
    if (key === undefined) return this.#empty
    if (typeof key !== 'string') {
      throw new TypeError(`choices(): "key" returned ${kindOf(key)}; return a string, or undefined for no list.`)
    }
    const list = this.#listFor(key)
    const held = this.#held.get(key) as Held
    this.#held.delete(key)
    this.#held.set(key, held)
    return list.indexFor(filled, ex)
  }

  change(change: Change, key: string | undefined): void {
    if (key === undefined && 'add' in change) {
      throw new TypeError('choices().add(): this source has a list for each key; name one, as in add(entries, key).')
    }
    if (key !== undefined) this.#listFor(key).change(change)
    else for (const { list } of this.#held.values()) list.change(change)
  }

  refresh(key: string | undefined): Promise<void> {
    if (key !== undefined) return this.#held.get(key)?.list.refresh() ?? Promise.resolve()
    // Loading every list at once could swamp the database, so each is loaded by the next request for it.
    this.#held.clear()
    this.#bytes = 0
    return Promise.resolve()
  }

  #listFor(key: string): LoadedList {
    const known = this.#held.get(key)
    if (known) return known.list
    const loader = this.#loader
    const weigh = () => this.#weigh(key, list)
    const list: LoadedList = new LoadedList(() => loader(key), { ...this.#options, onResize: weigh })
    this.#held.set(key, { list, bytes: 0 })
    weigh()
    return list
  }

  /** Takes account of a list's present size, and drops others until all fit. */
  #weigh(key: string, list: LoadedList): void {
    const held = this.#held.get(key)
    if (held?.list !== list) return
    const bytes = list.bytes + BYTES_PER_LIST + 2 * key.length
    this.#bytes += bytes - held.bytes
    held.bytes = bytes
    for (const other of this.#held.keys()) {
      if (this.#bytes <= this.#maxBytes) break
      if (other !== key) this.#drop(other)
    }
  }

  #drop(key: string): void {
    this.#bytes -= this.#held.get(key)?.bytes ?? 0
    this.#held.delete(key)
  }
}

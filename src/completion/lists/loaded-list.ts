import type { Awaitable } from '../../runtime/awaitable.ts'
import { mayOutlastRequest } from '../../runtime/background.ts'
import { atOnce, inSlices } from '../../runtime/work.ts'
import type { Choice } from '../entries.ts'
import { buildIndex, type LiveIndex } from '../live-index.ts'
import type { Indexing } from '../match-modes.ts'
import { applyChange, type Change, type Lists, type Report, type Reporter } from './lists.ts'

export type Loaded = Iterable<Choice> | PromiseLike<Iterable<Choice>>

export interface LoadingOptions {
  readonly indexing: Indexing
  readonly ttl: number
  readonly report: Report
  /** Called after a load or a change. */
  readonly onResize?: () => void
}

/** Changes that a load may not include, reduced to what they come to, so that they cannot pile up. */
interface Overlay {
  readonly deleted: Set<string>
  readonly added: LiveIndex
}

/** A list that a function loads on first use, and again when it is stale or refreshed. One load runs at a time. */
export class LoadedList implements Lists<Reporter> {
  readonly #loader: () => Loaded
  readonly #options: LoadingOptions
  #index: LiveIndex | undefined
  #staleAt = 0
  #loading: Promise<LiveIndex> | undefined
  /** The load that will follow the running one, which started too early to serve a call of `refresh`. */
  #queued: Promise<LiveIndex> | undefined
  /** Settles when the latest call of `refresh` has. Requests wait for it. */
  #refreshing: Promise<unknown> | undefined
  /** What has changed since the running load began, or before the first one. */
  #overlay: Overlay | undefined

  constructor(loader: () => Loaded, options: LoadingOptions) {
    this.#loader = loader
    this.#options = options
  }

  /** Roughly the memory that the list holds. */
  get bytes(): number {
    const overlay = this.#overlay
    return (this.#index?.bytes ?? 0) + (overlay ? overlay.added.bytes + overlay.deleted.size * 64 : 0)
  }

  indexFor(_filled: unknown, ex: Reporter | undefined): Awaitable<LiveIndex> {
    if (this.#refreshing) return this.#refreshing.then(() => this.#index ?? this.#load())
    if (!this.#index) return this.#load()
    if (!this.#loading && Date.now() >= this.#staleAt) this.#reportFailure(this.#load(), ex)
    return this.#index
  }

  change(change: Change): void {
    if (this.#index) applyChange(this.#index, change)
    if (!this.#index || this.#loading) this.#remember(change)
    this.#options.onResize?.()
  }

  #remember(change: Change): void {
    this.#overlay ??= { deleted: new Set(), added: atOnce(buildIndex([], { match: 'prefix', strict: false })) }
    applyChange(this.#overlay.added, change)
    if ('delete' in change) for (const value of change.delete) this.#overlay.deleted.add(value)
  }

  refresh(): Promise<void> {
    const load = this.#queued ?? (this.#loading ? this.#queueLoad(this.#loading) : this.#load())
    const done = load
      .then(() => {})
      .finally(() => {
        if (this.#refreshing === refreshing) this.#refreshing = undefined
      })
    // A failure is also reported, so that a caller who does not wait for the promise neither crashes nor misses it.
    const refreshing: Promise<unknown> = this.#reportFailure(done, undefined)
    this.#refreshing = refreshing
    return done
  }

  #queueLoad(running: Promise<unknown>): Promise<LiveIndex> {
    this.#queued = Promise.allSettled([running]).then(() => {
      this.#queued = undefined
      return this.#load()
    })
    return this.#queued
  }

  #load(): Promise<LiveIndex> {
    this.#loading ??= this.#build().finally(() => {
      this.#loading = undefined
      if (this.#index) this.#overlay = undefined
      // After a failure too, so that a database in trouble is not asked again at every keystroke.
      this.#staleAt = Date.now() + this.#options.ttl
      this.#options.onResize?.()
    })
    mayOutlastRequest(this.#loading)
    return this.#loading
  }

  async #build(): Promise<LiveIndex> {
    const loader = this.#loader
    const index = await inSlices(buildIndex(await loader(), this.#options.indexing))
    if (this.#overlay) {
      index.segments.delete([...this.#overlay.deleted])
      index.segments.add(this.#overlay.added.segments.entries())
    }
    this.#index = index
    return index
  }

  #reportFailure(load: Promise<unknown>, ex: Reporter | undefined): Promise<unknown> {
    return load.catch((error) => this.#options.report(error, ex)).catch(console.error)
  }
}

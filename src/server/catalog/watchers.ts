import type { Awaitable } from '../../runtime/awaitable.ts'
import { inBackground } from '../sessions/backends.ts'
import type { Change } from './provider.ts'

type Watcher = (change: Change) => Awaitable<void>

/** The functions that a provider's `watch` was given. */
export class Watchers {
  readonly #all = new Set<Watcher>()

  add(watcher: Watcher): () => void {
    this.#all.add(watcher)
    return () => void this.#all.delete(watcher)
  }

  /** Tells every watcher. If any of them waits for a hub, so does the result. */
  tell(change: Change): Awaitable<void> {
    const told: Promise<void>[] = []
    for (const watcher of [...this.#all]) {
      const waiting = watcher(change)
      if (waiting instanceof Promise) told.push(waiting)
    }
    if (told.length === 0) return
    const all = Promise.all(told).then(() => undefined)
    // Most changes are not awaited, and a failure of the hub has been reported already.
    inBackground(() => all)
    return all
  }
}

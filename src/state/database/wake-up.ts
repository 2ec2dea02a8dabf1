import { IDLE_MS, type LogEntry } from './storage.ts'

/** Lets one waiter sleep until it is woken. A wake-up that finds nobody asleep ends the next wait at once. */
export class WakeUp {
  #due = false
  #end: (() => void) | undefined

  wake(): void {
    this.#due = true
    this.#end?.()
  }

  /** Keeps no process alive. */
  async wait(mostMs: number): Promise<void> {
    if (!this.#due) {
      let timer: NodeJS.Timeout | undefined
      await new Promise<void>((resolve) => {
        this.#end = resolve
        timer = setTimeout(resolve, mostMs).unref()
      })
      clearTimeout(timer)
    }
    this.#due = false
  }
}

/** `Log.next` for a database that cannot wake a reader: looks at intervals, and at once when woken. */
export async function poll(wakeUp: WakeUp, everyMs: number, look: () => Promise<LogEntry[]>): Promise<LogEntry[]> {
  for (let waited = 0; waited < IDLE_MS; waited += everyMs) {
    await wakeUp.wait(everyMs)
    const entries = await look()
    if (entries.length === 0) continue
    // More may follow, but the process's other work gets a turn first.
    setImmediate(() => wakeUp.wake())
    return entries
  }
  return []
}

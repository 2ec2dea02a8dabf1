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

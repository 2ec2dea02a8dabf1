/** Whether a request has been given up, and who is to be told. The `AbortSignal` is costly, so it is made only if read. */
export class Cancellation {
  #reason: Error | undefined
  #controller: AbortController | undefined
  #listeners: ((reason: Error) => void)[] | undefined

  get reason(): Error | undefined {
    return this.#reason
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.#reason) this.#controller.abort(this.#reason)
    return this.#controller.signal
  }

  /** Calls the listener when the request is given up, or at once if it has been. */
  onAbort(listener: (reason: Error) => void): void {
    this.#listeners ??= []
    if (this.#reason) listener(this.#reason)
    else this.#listeners.push(listener)
  }

  abort(why: string, name: 'AbortError' | 'TimeoutError' = 'AbortError'): void {
    this.#reason ??= new DOMException(why, name)
    this.#controller?.abort(this.#reason)
    for (const listener of this.#listeners?.splice(0) ?? []) listener(this.#reason)
  }

  /** Whether an error is only the handler giving way to the signal. */
  explains(error: unknown): boolean {
    return this.#reason !== undefined && (error === this.#reason || (error as Error | undefined)?.name === 'AbortError')
  }
}

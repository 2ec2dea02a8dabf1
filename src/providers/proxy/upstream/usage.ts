/** Whether a connection is in use, and when it last was. */
export class Usage {
  /** Requests and subscriptions. */
  #users = 0
  /** The calls among them that wait for a modern client to come back with an answer, which it may never do. */
  #waiting = 0
  #lastAt = performance.now()

  get waiting(): number {
    return this.#waiting
  }

  get isBusy(): boolean {
    return this.#users > this.#waiting
  }

  get idleForMs(): number {
    return this.#users > 0 ? 0 : performance.now() - this.#lastAt
  }

  touch(): void {
    this.#lastAt = performance.now()
  }

  begin(): void {
    this.#users++
  }

  end(): void {
    this.#users--
    this.touch()
  }

  countWaiting(change: 1 | -1): void {
    this.#waiting += change
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    this.begin()
    try {
      return await work()
    } finally {
      this.end()
    }
  }

  /** Sorts the connection that will be missed least first. */
  compare(other: Usage): number {
    return Math.sign(this.#users) - Math.sign(other.#users) || this.#lastAt - other.#lastAt
  }
}

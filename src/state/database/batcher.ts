import { setImmediate } from 'node:timers/promises'

const MOST_ITEMS = 500
const MOST_BYTES = 4 * 2 ** 20

interface Batch<Item, Result> {
  readonly items: Item[]
  bytes: number
  readonly result: Promise<Result>
}

/**
 * Turns the calls of one turn of the event loop, and those made while the database works, into one round trip.
 * Batches go out one at a time, in order, and no call joins one that has already left.
 */
export class Batcher<Item, Result> {
  readonly #send: (items: Item[]) => Promise<Result>
  #open: Batch<Item, Result> | undefined
  #last: Promise<Result> | undefined

  constructor(send: (items: Item[]) => Promise<Result>) {
    this.#send = send
  }

  /** Gives the result of the item's whole batch. */
  add(item: Item, bytes = 0): Promise<Result> {
    let batch = this.#open
    if (!batch || batch.items.length >= MOST_ITEMS || batch.bytes + bytes > MOST_BYTES) batch = this.#begin()
    batch.items.push(item)
    batch.bytes += bytes
    return batch.result
  }

  /** Waits for everything added so far, whatever becomes of it. */
  async settled(): Promise<void> {
    await this.#last?.catch(() => {})
  }

  #begin(): Batch<Item, Result> {
    // A failure also fails the batches behind it. Otherwise each would wait out a time-out of its own.
    const turn: Promise<unknown> = this.#last ?? setImmediate()
    const result = turn
      .then(() => {
        if (this.#open === batch) this.#open = undefined
        return this.#send(batch.items)
      })
      .finally(() => {
        if (this.#open === batch) this.#open = undefined
        if (this.#last === result) this.#last = undefined
      })
    const batch: Batch<Item, Result> = { items: [], bytes: 0, result }
    this.#open = batch
    this.#last = result
    return batch
  }
}

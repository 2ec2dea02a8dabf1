/**
 * Short-lived things by a number. In V8 a `Map` that is filled and emptied all the time chains its outgrown tables
 * together, which keeps their entries alive into the old generation; a plain object does not.
 */
export class ById<Item> {
  size = 0
  readonly #items: Record<number, Item> = {}

  get(id: unknown): Item | undefined {
    return typeof id === 'number' ? this.#items[id] : undefined
  }

  /** The id must be new. */
  add(id: number, item: Item): void {
    this.#items[id] = item
    this.size++
  }

  /** The id must be present. */
  delete(id: number): void {
    delete this.#items[id]
    this.size--
  }

  /** A copy, oldest first. */
  values(): Item[] {
    return Object.values(this.#items)
  }
}

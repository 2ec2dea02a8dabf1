const RENEW_AFTER = 128

/**
 * A map of things that come and go with each request. In V8 a `Map` links each table it outgrows to the next, and once
 * one has grown old that chain carries every later entry into the old generation. A fresh map now and then cuts it.
 */
export class InFlight<Key, Value> {
  #map = new Map<Key, Value>()
  #deleted = 0

  get size(): number {
    return this.#map.size
  }

  get(key: Key): Value | undefined {
    return this.#map.get(key)
  }

  set(key: Key, value: Value): void {
    this.#map.set(key, value)
  }

  delete(key: Key): boolean {
    if (!this.#map.delete(key)) return false
    if (++this.#deleted > RENEW_AFTER + this.#map.size) {
      this.#map = new Map(this.#map)
      this.#deleted = 0
    }
    return true
  }

  /** A copy, oldest first. */
  values(): Value[] {
    return [...this.#map.values()]
  }
}

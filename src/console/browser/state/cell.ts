import { useLayoutEffect, useReducer } from 'preact/hooks'

/** A value that components can follow. */
export class Cell<T> {
  readonly listeners = new Set<() => void>()
  readonly #pauseMs: number
  #value: T
  #isDue = false

  /** With `pauseMs`, a flood of changes is drawn once in that time. */
  constructor(value: T, pauseMs = 0) {
    this.#value = value
    this.#pauseMs = pauseMs
  }

  get value(): T {
    return this.#value
  }

  set value(value: T) {
    if (value === this.#value) return
    this.#value = value
    if (this.#isDue) return
    this.#isDue = true
    if (this.#pauseMs) setTimeout(() => this.#tell(), this.#pauseMs)
    else this.#tell()
  }

  #tell(): void {
    this.#isDue = false
    for (const listener of this.listeners) listener()
  }
}

/** The cell's value. The component is drawn again when it changes. */
export function useCell<T>(cell: Cell<T>): T {
  const [, redraw] = useReducer<number, void>((turn) => turn + 1, 0)
  useLayoutEffect(() => {
    cell.listeners.add(redraw)
    return () => void cell.listeners.delete(redraw)
  }, [cell])
  return cell.value
}

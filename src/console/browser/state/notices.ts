import { clip, textOf } from '../text.ts'
import { Cell } from './cell.ts'

const MAX_NOTICES = 200
const MAX_CHARS = 2000

export interface Notice {
  serial: number
  at: Date
  /** A log level, or `changed` or `updated`. */
  label: string
  text: string
}

/** The latest of what the server said unasked, newest first. */
export class Notices {
  readonly all = new Cell<Notice[]>([], 50)
  #serial = 0

  add(label: unknown, text: string): void {
    const notice = {
      serial: this.#serial++,
      at: new Date(),
      label: clip(textOf(label), 20),
      text: clip(text, MAX_CHARS),
    }
    this.all.value = [notice, ...this.all.value].slice(0, MAX_NOTICES)
  }
}

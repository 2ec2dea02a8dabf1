/** A write for each line is slow. One for all of a busy turn leaves the other process idle until the turn ends. */
const MOST_LINES = 16
const MOST_CHARS = 65_536

/**
 * Joins the lines of the stdio transport into few writes. None waits past the end of this pass of the event loop, which
 * for a server that relays calls brings the answers from many sockets.
 */
export class LineBatch {
  readonly #write: (text: string) => void
  #text = ''
  #lines = 0

  constructor(write: (text: string) => void) {
    this.#write = write
  }

  add(line: string): void {
    if (this.#lines === 0) setImmediate(() => this.flush())
    this.#text += `${line}\n`
    if (++this.#lines === MOST_LINES || this.#text.length > MOST_CHARS) this.flush()
  }

  flush(): void {
    const text = this.#text
    this.#text = ''
    this.#lines = 0
    if (text !== '') this.#write(text)
  }
}

import { Gathered } from '../runtime/bytes.ts'
import { ID_WINDOW, sniffId } from './json.ts'
import type { RequestId } from './messages.ts'

const NEWLINE = 10
/** A line keeps all that was decoded with it in memory, so that is no more than this. */
const RUN_BYTES = 8192

export interface LineListener {
  line(text: string): void
  /** A line went past the limit and was dropped. Its id is given where either end of it showed one. */
  oversized(id: RequestId | undefined): void
}

/** Cuts a byte stream into the lines of the stdio transport. Blank lines are skipped. */
export class LineReader {
  readonly #limit: number
  readonly #listener: LineListener
  readonly #line = new Gathered()
  /** The two ends of a line that is being dropped. */
  #ends: string | undefined

  constructor(limit: number, listener: LineListener) {
    this.#limit = limit
    this.#listener = listener
  }

  push(chunk: Uint8Array): void {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      // Short lines are decoded several at a time, as many as are together within the limit.
      const isFresh = this.#line.length === 0 && this.#ends === undefined
      if (isFresh) end = Math.max(end, chunk.lastIndexOf(NEWLINE, start + Math.min(this.#limit, RUN_BYTES)))
      this.#keep(new Uint8Array(chunk.buffer, chunk.byteOffset + start, end - start))
      start = end + 1
      this.flush()
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start))
  }

  /** Ends the current line. Call it when the stream ends, since the last line may lack its newline. */
  flush(): void {
    const ends = this.#ends
    this.#ends = undefined
    const text = this.#line.take()
    if (ends !== undefined) this.#listener.oversized(sniffId(ends + text))
    else {
      for (const line of text.split('\n')) {
        // The decoder takes a byte order mark off the first line only.
        if (line.trim() !== '') this.#listener.line(line[0] === '\ufeff' ? line.slice(1) : line)
      }
    }
  }

  #keep(bytes: Uint8Array): void {
    this.#line.add(bytes)
    if (this.#line.length <= this.#limit && this.#ends === undefined) return
    const text = (this.#ends ?? '') + this.#line.take()
    this.#ends = text.length > ID_WINDOW * 2 ? text.slice(0, ID_WINDOW) + text.slice(-ID_WINDOW) : text
  }
}

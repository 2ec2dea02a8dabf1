import { encodeBase64 } from '#platform'

const decoder = new TextDecoder()

const NOTHING = new Uint8Array(0)

/** Gathers the pieces of one message in one buffer: a list of them could take 200 times the room of their bytes. */
export class Gathered {
  length = 0
  #buffer: Uint8Array = NOTHING

  add(bytes: Uint8Array): void {
    const length = this.length + bytes.length
    // Most messages come in one piece, which is not copied. It is full, so it is never written to either.
    if (this.length === 0) this.#buffer = bytes
    else {
      if (length > this.#buffer.length) {
        const larger = new Uint8Array(Math.max(length, this.#buffer.length * 2))
        larger.set(this.#buffer)
        this.#buffer = larger
      }
      this.#buffer.set(bytes, this.length)
    }
    this.length = length
  }

  /** Reads what has come as UTF-8, and starts anew. */
  take(): string {
    return decoder.decode(this.takeBytes())
  }

  /** Gives what has come, and starts anew. */
  takeBytes(): Uint8Array<ArrayBuffer> {
    const bytes = this.length === this.#buffer.length ? this.#buffer : this.#buffer.subarray(0, this.length)
    this.#buffer = NOTHING
    this.length = 0
    return bytes as Uint8Array<ArrayBuffer>
  }
}

/** Writes bytes as Base64, on any runtime. */
export function toBase64(bytes: Uint8Array): string {
  return encodeBase64(bytes)
}

/** The bytes that Base64 text stands for. Throws if the text is not Base64. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text)
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at)
  return bytes
}

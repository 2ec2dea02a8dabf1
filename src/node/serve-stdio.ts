import type { Readable, Writable } from 'node:stream'
import type { Receiver } from '../protocol/connection.ts'
import { tooLarge } from '../protocol/json.ts'
import { LineReader } from '../protocol/lines.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { CORE, type Servable } from '../server/core.ts'
import { type ConnectOptions, Pipe } from '../server/pipe.ts'
import { LineBatch } from './line-batch.ts'

export interface ServeStdioOptions extends ConnectOptions {
  /** Runs when the client has gone and its calls are done, before the process exits. */
  onClose?: () => unknown
}

export interface ServedStdio extends AsyncDisposable {
  /** Stops reading, waits for calls in flight and gives stdout back. The process goes on. */
  close(): Promise<void>
}

/** How long the last replies get to reach a client that may not be reading. */
const FLUSH_MS = 2000

/**
 * Serves a registry on stdin and stdout, and exits when the client closes either. Whatever else is written to
 * `process.stdout` goes to stderr instead, since it would corrupt the protocol.
 */
export function serveStdio(registry: Servable, options: ServeStdioOptions = {}): ServedStdio {
  const core = registry?.[CORE]
  if (!core) throw new TypeError('The first argument must be a Registry.')
  const { stdin, stdout, stderr } = process
  const { write } = stdout
  const output = new LineWriter(write.bind(stdout), stdin)
  stdout.write = stderr.write.bind(stderr)
  // A stream that is piped to stdout waits for this once stderr has asked it to.
  const drain = (): boolean => stdout.emit('drain')
  stderr.on('drain', drain)

  const pipe = new Pipe(core, output, options)
  const { messageBytes } = core.limits
  const lines = new LineReader(messageBytes, {
    line: (text) => pipe.send(text),
    oversized: (id) => pipe.refuse(id, tooLarge(messageBytes)),
  })
  const read = (chunk: Uint8Array): void => {
    lines.push(chunk)
    output.flush()
  }

  let closed: Promise<void> | undefined
  const close = (): Promise<void> => {
    closed ??= (async () => {
      stdin.off('data', read).off('end', finish).pause()
      await pipe.close()
      await output.flushed()
      stdout.write = write
      stderr.off('drain', drain)
      await options.onClose?.()
    })()
    return closed
  }
  const finish = (): void => {
    if (closed) return
    lines.flush()
    close().then(
      () => process.exit(),
      (error) => {
        core.report(error)
        process.exit(1)
      },
    )
  }
  stdin.on('data', read).on('end', finish).on('error', finish)
  stdout.on('error', finish)
  // A host that has gone has taken stderr with it, and a handler may still log.
  stderr.on('error', () => undefined)
  return { close, [Symbol.asyncDispose]: close }
}

/** Stops reading requests while the client is not reading replies. */
class LineWriter implements Receiver {
  readonly #write: Writable['write']
  readonly #input: Readable
  readonly #batch = new LineBatch((text) => this.#send(text))
  #drained: Promise<void> | undefined

  constructor(write: Writable['write'], input: Readable) {
    this.#write = write
    this.#input = input
  }

  message(text: string): Awaitable<void> {
    this.#batch.add(text)
    return this.#drained
  }

  closed(): void {
    this.flush()
  }

  flush(): void {
    this.#batch.flush()
  }

  #send(text: string): void {
    if (this.#write(text) || this.#drained) return
    this.#input.pause()
    this.#drained = new Promise((resolve) => {
      this.#write('', () => {
        this.#drained = undefined
        if (this.#input.listenerCount('data') > 0) this.#input.resume()
        resolve()
      })
    })
  }

  flushed(): Promise<void> {
    return new Promise((resolve) => {
      setTimeout(resolve, FLUSH_MS).unref()
      this.#write('', () => resolve())
    })
  }
}

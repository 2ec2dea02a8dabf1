import type { Readable, Writable } from 'node:stream'
import type { Receiver } from '../protocol/connection.ts'
import { tooLarge } from '../protocol/json.ts'
import { LineReader } from '../protocol/lines.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { CONNECT_OPTIONS, type ConnectOptions, ServerConnection } from '../server/connection.ts'
import { type Servable, serverOf } from '../server/server.ts'
import { LineBatch } from './line-batch.ts'

/** The options of `serveStdio`. */
export interface ServeStdioOptions extends ConnectOptions {
  /** Runs when the client has gone and its calls are done, before the process exits. */
  onClose?: (() => unknown) | undefined
}

const OPTIONS: OptionNames<ServeStdioOptions> = { ...CONNECT_OPTIONS, onClose: true }

/** A server that `serveStdio` has started. */
export interface ServedStdio extends AsyncDisposable {
  /** Stops reading, waits for calls in flight and gives stdout back. The process goes on. */
  close(): Promise<void>
}

/** How long the last replies get to reach a client that may not be reading. Past it, closing fails. */
const FLUSH_MS = 30_000
/** Below this, the next request is read while a large reply is still on its way. */
const MOST_UNREAD_CHARS = 8 * 2 ** 20

/**
 * Serves a registry on stdin and stdout, and exits when the client closes either. Whatever else is written to
 * `process.stdout` goes to stderr instead, since it would corrupt the protocol.
 */
export function serveStdio(registry: Servable, options: ServeStdioOptions = {}): ServedStdio {
  checkOptions('serveStdio()', options, OPTIONS)
  const server = serverOf(registry)
  const { onClose, ...connecting } = options
  const { stdin, stdout, stderr } = process
  const { write } = stdout
  const output = new LineWriter(stdout, stdin)
  stdout.write = stderr.write.bind(stderr)
  // A stream that is piped to stdout waits for this once stderr has asked it to.
  const drain = (): boolean => stdout.emit('drain')
  stderr.on('drain', drain)

  const connection = new ServerConnection(server, output, connecting)
  const { messageBytes } = server.limits
  const lines = new LineReader(messageBytes, {
    line: (text) => connection.send(text),
    oversized: (id) => connection.refuse(id, tooLarge(messageBytes)),
  })
  const read = (chunk: Uint8Array): void => {
    lines.push(chunk)
    output.flush()
  }

  let closed: Promise<void> | undefined
  const close = (): Promise<void> => {
    closed ??= (async () => {
      stdin.off('data', read).off('end', finish).pause()
      await connection.close()
      const isDelivered = await output.flushed()
      stdout.write = write
      stderr.off('drain', drain)
      await onClose?.()
      if (!isDelivered) throw new Error(`The client did not read its last replies within ${FLUSH_MS} ms.`)
    })()
    return closed
  }
  const finish = (): void => {
    if (closed) return
    lines.flush()
    close().then(
      () => process.exit(),
      (error) => {
        server.report(error)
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

/** Stops reading requests while the client is far behind in reading replies. */
class LineWriter implements Receiver {
  readonly #output: Writable
  /** The output's own method, which `serveStdio` replaces for everybody else. */
  readonly #write: Writable['write']
  readonly #input: Readable
  readonly #batch = new LineBatch((text) => this.#send(text))
  #drained: Promise<void> | undefined

  constructor(output: Writable, input: Readable) {
    this.#output = output
    this.#write = output.write.bind(output)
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
    if (this.#write(text)) return
    if (this.#output.writableLength > MOST_UNREAD_CHARS) this.#input.pause()
    this.#drained ??= new Promise((resolve) => {
      this.#write('', () => {
        this.#drained = undefined
        if (this.#input.listenerCount('data') > 0) this.#input.resume()
        resolve()
      })
    })
  }

  /** Says whether the client took what was written, or has gone and wants none of it. */
  flushed(): Promise<boolean> {
    return new Promise((resolve) => {
      setTimeout(resolve, FLUSH_MS, false).unref()
      this.#write('', () => resolve(true))
    })
  }
}

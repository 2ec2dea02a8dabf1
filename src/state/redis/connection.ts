import { createHash } from 'node:crypto'
import { closedError, failure, TimedOut, within } from '../database/failure.ts'

/** The part of a node-redis client that is used. */
export interface Client {
  readonly isOpen: boolean
  on(event: 'error', listener: () => void): unknown
  connect(): Promise<unknown>
  sendCommand(command: string[]): Promise<unknown>
  destroy(): void
}

export interface Script {
  readonly source: string
  readonly sha: string
}

export function script(source: string): Script {
  return { source, sha: createHash('sha1').update(source).digest('hex') }
}

/** Whether Redis answered with this error code. Before version 7 it wraps one that a script met in words of its own. */
export function isReply(error: unknown, code: string): boolean {
  return error instanceof Error && (error.message.startsWith(code) || error.message.includes(` -${code} `))
}

function discard(client: Client | undefined): void {
  try {
    client?.destroy()
  } catch {
    // Some releases of the driver throw when the client is closed already.
  }
}

/** One connection, made when a command needs it and dropped when it fails. No command is ever sent twice. */
export class Connection {
  readonly #create: () => Client
  readonly #timeoutMs: number
  #current: { client: Client; ready: Promise<unknown> } | undefined
  #closed = false

  constructor(create: () => Client, timeoutMs: number) {
    this.#create = create
    this.#timeoutMs = timeoutMs
  }

  send<Reply>(...command: string[]): Promise<Reply> {
    return this.#use((client) => client.sendCommand(command))
  }

  run<Reply>({ source, sha }: Script, keys: readonly string[], values: readonly string[] = []): Promise<Reply> {
    const rest = [String(keys.length), ...keys, ...values]
    return this.#use((client) =>
      client.sendCommand(['EVALSHA', sha, ...rest]).catch((error) => {
        if (isReply(error, 'NOSCRIPT')) return client.sendCommand(['EVAL', source, ...rest])
        throw error
      }),
    )
  }

  close(): void {
    this.#closed = true
    discard(this.#current?.client)
  }

  async #use<Reply>(work: (client: Client) => Promise<unknown>): Promise<Reply> {
    if (this.#closed) throw failure('Redis', closedError())
    if (!this.#current?.client.isOpen) {
      discard(this.#current?.client)
      const client = this.#create()
      // The commands that an error concerns are rejected with it.
      client.on('error', () => {})
      this.#current = { client, ready: client.connect() }
    }
    const { client, ready } = this.#current
    try {
      const reply = ready.then(() => work(client))
      return (await within(this.#timeoutMs, reply)) as Reply
    } catch (cause) {
      // After a failover the old primary answers READONLY for ever, while its name already leads to the new one.
      if (cause instanceof TimedOut || isReply(cause, 'READONLY')) discard(client)
      throw failure('Redis', cause)
    }
  }
}

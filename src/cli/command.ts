import type { Client, ProtocolVersion } from '../index.ts'

/** The flags that say how a server is reached. */
export interface ConnectOptions {
  header?: string[]
  protocol?: ProtocolVersion
  timeout?: number
  clientId?: string
  issuer?: string
  /** These two are for an OpenAPI document. */
  baseUrl?: string
  credential?: string[]
  /** Only `serve` has several callers. */
  share?: boolean
  /** No flag: the one tool or prompt that the command is about, so that of a config's servers only its own is started. */
  item?: string
}

/** The flags of the commands that talk to a server. */
export interface Options extends ConnectOptions {
  json?: boolean
  raw?: boolean
  ask?: boolean
  cursor?: string
  count?: number
}

export interface CommandContext {
  client: Client
  /** Aborts on Ctrl-C. */
  signal: AbortSignal
}

/** Checks a command's operands before any server is started, and gives the work to do once it is connected. */
export type ClientCommand = (
  operands: string[],
  options: Options,
) => Promise<(context: CommandContext) => Promise<void>>

/** A file of `commands/`. */
export interface CommandModule {
  command: ClientCommand
  /** Whether the first operand names a tool or a prompt. */
  namesItem?: boolean
}

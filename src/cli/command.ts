import type { Client, ProtocolVersion } from '../index.ts'

/** The flags of the commands that talk to a server. */
export interface Options {
  json?: boolean
  raw?: boolean
  ask?: boolean
  header?: string[]
  protocol?: ProtocolVersion
  timeout?: number
  clientId?: string
  issuer?: string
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

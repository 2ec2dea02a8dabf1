// From a target to a connected client, and from a failure on the way to the command's exit code.
import { resolve } from 'node:path'
import { VERSION } from '../client/version.ts'
import {
  Client,
  ClientError,
  type ClientOptions,
  type Connectable,
  ErrorCode,
  type ProtocolVersion,
  ServerError,
} from '../index.ts'
import { findRevision } from '../protocol/revisions.ts'
import type { ConnectOptions } from './command.ts'
import { Exit, Failure, SIGNAL_EXITS, usage } from './failure.ts'
import { signIn } from './sign-in.ts'
import { headersOf, refuseApiFlags, type Target, withUsualPath } from './target.ts'
import { manyLines } from './terminal/printable.ts'
import { isInteractive, note, noteError } from './terminal/status.ts'

/** The client options that a command's flags stand for. */
export function settingsFor(target: Target, options: ConnectOptions, isServed = false): ClientOptions {
  refuseApiFlags(target, options)
  const headers = target.kind === 'url' ? headersOf(options.header) : undefined
  if (options.header && (target.kind === 'program' || target.kind === 'module')) {
    throw usage('--header is for a URL. A stdio server reads its environment instead.')
  }
  return {
    info: { name: 'pipit', version: VERSION },
    protocolVersion: options.protocol,
    timeoutMs: options.timeout && options.timeout * 1000,
    headers,
    auth: headers && !headers.authorization ? signIn(options, isServed) : undefined,
    onError: noteError,
  }
}

/** Gives a connected client, and the place where it found the server. */
export async function connect(
  target: Target,
  options: ConnectOptions,
  settings: ClientOptions,
  signal: AbortSignal,
): Promise<{ client: Client; reached: URL | Connectable }> {
  const reached = await reach(target, options)
  const client = new Client(reached, settings)
  try {
    await client.initialize({ signal })
    return { client, reached }
  } catch (error) {
    await client.close()
    const usual = target.kind === 'url' && withUsualPath(target.url)
    if (usual && [404, 405].includes(Object(error).status))
      return connect({ kind: 'url', url: usual }, options, settings, signal)
    throw signal.aborted ? signal.reason : explained(error, undefined)
  }
}

async function reach(target: Target, options: ConnectOptions): Promise<URL | Connectable> {
  if (target.kind === 'url') return target.url
  if (target.kind === 'program') return program(target.command, target.args)
  if (target.kind === 'module') {
    return program(process.execPath, [process.argv[1] as string, 'serve', '--stdio', asOperand(target.file)])
  }
  return (await import('./documents.ts')).registryIn(target, options, false)
}

function asOperand(file: string): string {
  return file.startsWith('-') ? resolve(file) : file
}

async function program(command: string, args: string[]): Promise<Connectable> {
  const { stdio } = await import('../node/index.ts')
  // The person typed this command into their shell, so it gets that shell's environment.
  return stdio({ command, args, env: process.env, stderr: (text) => note(manyLines(text)) })
}

/** A signal cancels the call. Closing then takes a few seconds at most, and to cut it short could leave a server behind. */
export function interruption(): AbortSignal {
  const controller = new AbortController()
  for (const [name, exitCode] of Object.entries(SIGNAL_EXITS)) {
    process.on(name, () => controller.abort(new Failure(exitCode)))
  }
  return controller.signal
}

export function explained(error: unknown, revision: ProtocolVersion | undefined): unknown {
  if (!(error instanceof ClientError || error instanceof ServerError)) return error
  const { code, status } = error
  const message = error.message
    .replace('Leave protocolVersion out', 'Leave --protocol out')
    .replace(/\b(timeoutMs|totalTimeoutMs)\b/, '--timeout')
  if (status === 401 || status === 403 || code === ErrorCode.InsufficientScope) {
    return new Failure(Exit.unauthorized, message)
  }
  if (error instanceof ClientError) {
    return new Failure(code === 'invalid-output' || code === 'cannot-answer' ? Exit.failed : Exit.unreachable, message)
  }
  if (!revision) return new Failure(Exit.unreachable, `The server refused to connect: ${message}`)
  const { requiredCapabilities, elicitations } = Object(error.data)
  const page = elicitations?.[0]?.url
  if (page) return new Failure(Exit.failed, `${message} (open ${page}, then try again)`)
  if (requiredCapabilities?.elicitation && findRevision(revision)?.elicitation === 'none') {
    return new Failure(Exit.failed, `The server has a question, which revision ${revision} cannot carry.`)
  }
  if (requiredCapabilities?.extensions && !findRevision(revision)?.modern) {
    return new Failure(
      Exit.failed,
      `The server needs an extension, such as tasks, which revision ${revision} cannot carry.`,
    )
  }
  if (requiredCapabilities?.elicitation && !isInteractive) {
    return new Failure(Exit.failed, 'The server has a question. Run the command in a terminal to answer it.')
  }
  return new Failure(Exit.failed, `${message} (error ${code})`)
}

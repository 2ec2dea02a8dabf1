// What the commands that talk to a server share: connecting, being interrupted, closing, and naming a failure.
import { VERSION } from '../client/version.ts'
import { taskClient } from '../extensions/tasks/index.ts'
import { Client, ClientError, type ClientOptions, ErrorCode, type ProtocolVersion, ServerError } from '../index.ts'
import { findRevision } from '../protocol/revisions.ts'
import type { ClientCommand, Options } from './command.ts'
import { Exit, Failure, SIGNAL_EXITS, usage } from './failure.ts'
import { signIn } from './sign-in.ts'
import { headersOf, splitTarget, type Target, withUsualPath } from './target.ts'
import { manyLines, oneLine } from './terminal/printable.ts'
import { clearProgress, isInteractive, note } from './terminal/status.ts'

export async function run(
  command: ClientCommand,
  words: string[],
  afterDashes: string[],
  options: Options,
): Promise<void> {
  const [target, operands] = splitTarget(words, afterDashes)
  if (options.raw && process.stdout.isTTY) throw usage('--raw is for a pipe or a file, not for a terminal.')
  const work = await command(operands, options)
  const settings = await settingsFor(target, options)
  const signal = interruption()
  let client: Client | undefined
  const connect = async (to: Target): Promise<Client> => {
    await client?.close()
    client = new Client(to instanceof URL ? to : await programAt(to), settings)
    await client.initialize({ signal })
    return client
  }
  try {
    const connected = await connect(target).catch((error) => {
      const usual = withUsualPath(target)
      if (usual && [404, 405].includes(error.status)) return connect(usual)
      throw error
    })
    await work({ client: connected, signal })
  } catch (error) {
    throw signal.aborted ? signal.reason : explained(error, client?.revision)
  } finally {
    clearProgress()
    await client?.close()
  }
}

async function settingsFor(target: Target, options: Options): Promise<ClientOptions> {
  const headers = headersOf(options.header)
  const isUrl = target instanceof URL
  if (!isUrl && options.header) throw usage('--header is for a URL. A stdio server reads its environment instead.')
  return {
    info: { name: 'pipit', version: VERSION },
    protocolVersion: options.protocol,
    timeoutMs: options.timeout && options.timeout * 1000,
    headers,
    extensions: [taskClient()],
    auth: isUrl && !headers.authorization ? await signIn(options) : undefined,
    onAsk: isInteractive
      ? async (question, { signal }) => (await import('./terminal/questions.ts')).answer(question, signal)
      : undefined,
    onError: ({ message }) => note(`pipit: ${oneLine(message)}\n`),
  }
}

async function programAt([command = '', ...args]: string[]): Promise<ConstructorParameters<typeof Client>[0]> {
  const { stdio } = await import('../node/index.ts')
  // The person typed this command into their shell, so it gets that shell's environment.
  return stdio({ command, args, env: process.env, stderr: (text) => note(manyLines(text)) })
}

/** A signal cancels the call. Closing then takes a few seconds at most, and to cut it short could leave a server behind. */
function interruption(): AbortSignal {
  const controller = new AbortController()
  for (const [name, exitCode] of Object.entries(SIGNAL_EXITS)) {
    process.on(name, () => controller.abort(new Failure(exitCode)))
  }
  return controller.signal
}

function explained(error: unknown, revision: ProtocolVersion | undefined): unknown {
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

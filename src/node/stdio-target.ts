import type { ChildProcess } from 'node:child_process'
import type { Readable, Writable } from 'node:stream'
import { ClientError } from '../client/errors.ts'
import type { Connectable, Connection, Receiver } from '../protocol/connection.ts'
import { DEFAULT_MESSAGE_BYTES } from '../protocol/json.ts'
import { LineReader } from '../protocol/lines.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { withinTime } from '../runtime/timers.ts'
import { LineBatch } from './line-batch.ts'
import { adoptTree, endTree, HAS_GROUPS } from './process-tree.ts'

/** The program that `stdio` starts, and how. */
export interface StdioOptions {
  command: string
  args?: readonly string[] | undefined
  /** Added to the few variables that any program needs, such as PATH. Pass `process.env` to hand over all of them. */
  env?: Record<string, string | undefined> | undefined
  cwd?: string | URL | undefined
  /** Where the program's stderr goes. Default: to this process's own. */
  stderr?: 'inherit' | 'ignore' | ((text: string) => void) | undefined
}

const OPTIONS: OptionNames<StdioOptions> = { command: true, args: true, env: true, cwd: true, stderr: true }

/** Whatever else this process has in its environment may be a secret. */
const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LC_\w+|TMPDIR|TE?MP|PATHEXT|COMSPEC|SYSTEM(ROOT|DRIVE)|(LOCAL)?APPDATA|HOME(DRIVE|PATH)|USER(NAME|PROFILE)|PROGRAMFILES|PROCESSOR_ARCHITECTURE)$/i

/** How long a program has to exit by itself once its stdin is closed. */
const EXIT_MS = 2000
/** How long its last output may take to arrive once it has exited. */
const DRAIN_MS = 200
/** How much may wait for a program that does not read its stdin. */
const MAX_BACKLOG = 256 * 1024 * 1024

/** A `Client` target: a program that serves MCP on its stdin and stdout. It is started on first use, with no shell. */
export function stdio(options: StdioOptions): Connectable {
  checkOptions('stdio', options, OPTIONS)
  if (typeof options?.command !== 'string' || options.command === '') {
    throw new TypeError("stdio() needs a command, as in stdio({ command: 'node', args: ['server.js'] }).")
  }
  return { connect: async (receiver) => attach(await start(options), options.command, receiver) }
}

async function start({ command, args = [], env, cwd, stderr = 'inherit' }: StdioOptions): Promise<ChildProcess> {
  const { default: spawn } = await import('cross-spawn')
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)))
  const child = spawn(command, [...args], {
    env: { ...inherited, ...env },
    cwd,
    stdio: ['pipe', 'pipe', typeof stderr === 'function' ? 'pipe' : stderr],
    detached: HAS_GROUPS,
    windowsHide: true,
  })
  adoptTree(child)
  if (typeof stderr === 'function') child.stderr?.setEncoding('utf8').on('data', stderr)
  return new Promise((resolve, reject) => {
    child.on('spawn', () => resolve(child))
    child.on('error', (cause: NodeJS.ErrnoException) => {
      const advice = `Check that it is installed${cwd ? ', that cwd exists' : ''}, and that its arguments are in args.`
      reject(new ClientError('unreachable', `Cannot start "${command}" (${cause.code}). ${advice}`, { cause }))
    })
  })
}

function attach(child: ChildProcess, command: string, receiver: Receiver): Connection {
  const stdin = child.stdin as Writable
  const stdout = child.stdout as Readable
  const lines = new LineReader(receiver.messageBytes ?? DEFAULT_MESSAGE_BYTES, {
    line: (text) => void receiver.message(text),
    oversized: (id) => receiver.oversized?.(id),
  })
  stdout.on('data', (chunk: Buffer) => lines.push(chunk))
  // A broken pipe means that the program is ending, which is reported with its exit code.
  stdin.on('error', () => {})

  const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()))
  const drained = new Promise<void>((resolve) => stdout.once('close', resolve))
  void Promise.race([exited, drained]).then(async () => {
    await withinTime(Promise.all([exited, drained]), DRAIN_MS)
    lines.flush()
    const { exitCode, signalCode } = child
    const how = signalCode
      ? `was ended by ${signalCode}`
      : exitCode === null
        ? 'closed its stdout'
        : `exited with code ${exitCode}`
    receiver.closed(new Error(`The server "${command}" ${how}.`))
  })

  const batch = new LineBatch((text) => stdin.writable && stdin.write(text))
  return {
    send(text): void {
      if (stdin.writableLength > MAX_BACKLOG) {
        throw new ClientError('too-large', `The server "${command}" has left 256 MiB of its input unread.`)
      }
      batch.add(text)
    },
    async close(): Promise<void> {
      batch.flush()
      stdin.end()
      await withinTime(exited, EXIT_MS)
      await endTree(child)
      await withinTime(exited, EXIT_MS)
      for (const stream of [stdin, stdout, child.stderr]) stream?.destroy()
    },
  }
}

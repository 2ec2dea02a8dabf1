import { quote } from '../protocol/errors.ts'
import { oneLine } from './terminal/printable.ts'

/** The command's exit codes. */
export const Exit = { ok: 0, failed: 1, usage: 2, unreachable: 3, notFound: 4, unauthorized: 5 } as const

/** Ends the command with an exit code, and with one line on stderr unless the message is empty. */
export class Failure extends Error {
  readonly exitCode: number

  constructor(exitCode: number, message = '', options?: ErrorOptions) {
    super(message, options)
    this.exitCode = exitCode
  }
}

export function usage(message: string): Failure {
  return new Failure(Exit.usage, message)
}

/** The exit code that a shell gives a program which a signal ended. */
export const SIGNAL_EXITS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const

const NAMES_SHOWN = 8

/** Says that `owner` has no `kind` of that name, and which it has, those that start alike first. */
export function noSuch(owner: string, kind: string, name: string, known: readonly string[]): string {
  const start = name.slice(0, 3).toLowerCase()
  const unlike = (other: string): number => Number(!String(other).toLowerCase().startsWith(start))
  const shown = known.toSorted((a, b) => unlike(a) - unlike(b)).slice(0, NAMES_SHOWN)
  const more = known.length > shown.length ? ` and ${known.length - shown.length} more` : ''
  return `${owner} has no ${kind} ${quote(name)}. It has ${shown.join(', ') || 'none'}${more}.`
}

/** Prints the cause as one line, and sets the exit code. */
export function reportFailure(error: unknown): undefined {
  const message = (error instanceof Error ? error.message : String(error)).split(/\r?\n/).map((line) => line.trim())
  if (message.some(Boolean)) console.error(`pipit: ${oneLine(message.filter(Boolean).join(' '))}`)
  process.exitCode = error instanceof Failure ? error.exitCode : Exit.failed
}

/** A reader may leave early, as `head` does. Where a failed write matters, its own callback reports it. */
export function ignoreClosedOutput(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})
}

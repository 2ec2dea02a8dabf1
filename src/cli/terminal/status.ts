// All that is no result goes to stderr: notes, logs, progress and prompts, which must not write over each other.
import type { CallOptions, LogMessage, Progress } from '../../index.ts'
import { writeJson } from '../../protocol/json.ts'
import { manyLines, oneLine } from './printable.ts'

const { stderr } = process
const BAR_CELLS = 20
/** How much of what a server says during a prompt is kept for afterwards. */
const HELD_CHARS = 65_536

/** Whether there is a person to ask. */
export const isInteractive: boolean = Boolean(stderr.isTTY && process.stdin.isTTY)

let showsProgress = false
let held: string | undefined
let turn: Promise<unknown> = Promise.resolve()

/** Writes text that is already safe to show. */
export function note(text: string): void {
  clearProgress()
  if (held === undefined) stderr.write(text)
  else held = (held + text).slice(-HELD_CHARS)
}

/** Gives `dialogue` the terminal to itself, after those that came before it. */
export function alone<T>(dialogue: () => Promise<T>): Promise<T> {
  const done = turn.then(async () => {
    clearProgress()
    held = ''
    try {
      return await dialogue()
    } finally {
      stderr.write(held)
      held = undefined
    }
  })
  turn = done.catch(() => {})
  return done
}

/** The options for a call whose progress and logs are shown. */
export function watching(signal: AbortSignal): CallOptions {
  return { signal, onLog: showLog, onProgress: showProgress }
}

function showLog({ level, logger, data }: LogMessage): void {
  const text = typeof data === 'string' ? data : writeJson(data)
  note(`${oneLine(logger ? `${level} ${logger}` : level)}: ${manyLines(text)}\n`)
}

function showProgress({ progress, total, message = '' }: Progress): void {
  if (!stderr.isTTY || held !== undefined) return
  const share = Math.min(Math.max(Number(progress) / Number(total ?? Number.NaN), 0), 1)
  const bar = '█'.repeat(Math.round(share * BAR_CELLS) || 0).padEnd(BAR_CELLS, '░')
  const amount = Number.isNaN(share) ? progress : `${bar} ${Math.round(share * 100)}%`
  // With wrapping off, a long message stays on the one line that is erased next.
  stderr.write(`\r\x1b[K\x1b[?7l${oneLine(`${amount} ${message}`)}\x1b[?7h`)
  showsProgress = true
}

export function clearProgress(): void {
  if (showsProgress) stderr.write('\r\x1b[K')
  showsProgress = false
}

/** Tells of a fault that does not end the command. */
export function noteError(error: unknown): void {
  note(`pipit: ${oneLine(error instanceof Error ? error.message : String(error))}\n`)
}

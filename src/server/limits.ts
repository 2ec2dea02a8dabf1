import { DEFAULT_MESSAGE_BYTES } from '../protocol/json.ts'
import { checkOptions } from '../runtime/options.ts'
import { LONGEST_TIMER_MS } from '../runtime/timers.ts'

/** Past one of these, that request alone gets an error naming it. `Infinity` lifts a limit. */
export interface Limits {
  /** The size of a message, in or out. Default: 16 MiB. */
  messageBytes: number
  /** How deeply a message may nest. Default: 128. */
  depth: number
  /** The length of the text typed for a completion. Default: 1,024. */
  completionChars: number
  /** For each caller: the principal, else the remote address. Default: 1,000. */
  completionsPerSecond: number
  /** Calls that are running at once on this worker. One caller gets at most half. Default: 5,000. */
  calls: number
  /** Bytes that an HTTP endpoint has sent and its clients have not read. One caller gets at most half. Default: 256 MiB. */
  unreadBytes: number
  /** Notification streams open at once on this worker. One caller gets at most half. Default: 20,000. */
  streams: number
  /** How long a notification stream lives before the client must open another. Default: no limit. */
  streamMs: number
  /** Resources that one stream or session may watch. Default: 1,000. */
  subscriptions: number
  /** Legacy questions that are waiting for their answers on this worker. One caller gets at most half. Default: 5,000. */
  questions: number
  /** Messages in one batch. Default: 1,000. */
  batch: number
  /** How long an unused session, handle or question is kept. Default: an hour. */
  idleMs: number
}

const DEFAULTS: Limits = {
  messageBytes: DEFAULT_MESSAGE_BYTES,
  depth: 128,
  completionChars: 1024,
  completionsPerSecond: 1000,
  calls: 5000,
  unreadBytes: 256 * 1024 * 1024,
  streams: 20_000,
  streamMs: Number.POSITIVE_INFINITY,
  subscriptions: 1000,
  questions: 5000,
  batch: 1000,
  idleMs: 3_600_000,
}

export type LimitOptions = { [Name in keyof Limits]?: number | undefined }

export function resolveLimits(given: LimitOptions = {}): Limits {
  checkOptions('limits', given, DEFAULTS)
  const limits = { ...DEFAULTS }
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) continue
    if (typeof value !== 'number' || !(value > 0)) throw new TypeError(`limits.${name} must be a number above zero.`)
    limits[name as keyof Limits] = value
  }
  limits.idleMs = Math.ceil(Math.min(limits.idleMs, LONGEST_TIMER_MS))
  return limits
}

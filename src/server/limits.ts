import { DEFAULT_MESSAGE_BYTES } from '../protocol/json.ts'
import { LONGEST_TIMER_MS } from '../runtime/timers.ts'

/** Past one of these, that request alone gets an error naming it. `Infinity` lifts a limit. */
export interface Limits {
  /** The size of a message, in or out. Default: 16 MiB. */
  messageBytes: number
  /** How deeply a message may nest. Default: 128. */
  depth: number
  /** The length of the text typed for a completion. Default: 1,024. */
  completionChars: number
  /** For each caller: the principal, else the session, else the remote address. Default: 1,000. */
  completionsPerSecond: number
  /** Notification streams open at once on this worker. Default: 20,000. */
  streams: number
  /** How long a notification stream lives before the client must open another. Default: no limit. */
  streamMs: number
  /** Resources that one stream or session may watch. Default: 1,000. */
  subscriptions: number
  /** Legacy questions that are waiting for their answers on this worker. Default: 5,000. */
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
  streams: 20_000,
  streamMs: Number.POSITIVE_INFINITY,
  subscriptions: 1000,
  questions: 5000,
  batch: 1000,
  idleMs: 3_600_000,
}

export function resolveLimits(given: Partial<Limits> = {}): Limits {
  const limits = { ...DEFAULTS }
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(DEFAULTS, name)) {
      throw new TypeError(`limits.${name} does not exist. The limits are ${Object.keys(DEFAULTS).join(', ')}.`)
    }
    if (value === undefined) continue
    if (typeof value !== 'number' || !(value > 0)) throw new TypeError(`limits.${name} must be a number above zero.`)
    limits[name as keyof Limits] = value
  }
  limits.idleMs = Math.ceil(Math.min(limits.idleMs, LONGEST_TIMER_MS))
  return limits
}

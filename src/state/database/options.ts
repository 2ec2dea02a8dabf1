import type { Hub } from '../hub.ts'
import { type Retention, retentionOf } from '../retention.ts'
import type { SessionStore } from '../session-store.ts'
import { positive } from '../settings.ts'

/** An open database. Spread it into the registry's options. */
export interface Backend {
  readonly hub: Hub
  readonly sessionStore: SessionStore
  /** Writes the events that still wait, then disconnects. A connection or pool that you passed in stays open. */
  close(): Promise<void>
}

/** What every database backend takes. Give all workers of a server the same. */
export interface BackendOptions extends Retention {
  /** Starts every table's or key's name, so that several servers can share a database. Default: `pipit`. */
  readonly prefix?: string
  /** How long to wait for the database before rejecting. Default: 3,000. */
  readonly timeoutMs?: number
  /** How often expired records and old events are removed. Default: 10,000. */
  readonly sweepMs?: number
  /** Hears when following or sweeping the database starts to fail; both retry by themselves. Default: stderr. */
  readonly onError?: (error: unknown) => void
}

export type Settings = Required<BackendOptions>

/** Timers take anything longer for one millisecond. */
const LONGEST_DELAY_MS = 2 ** 30

/** Checks the options and fills in the defaults. */
export function settingsOf(options: BackendOptions): Settings {
  const { prefix = 'pipit', timeoutMs = 3000, sweepMs = 10_000, onError = console.error } = options
  if (!/^[a-z0-9_-]{1,32}$/.test(prefix)) {
    throw new TypeError(
      `The prefix ${JSON.stringify(prefix)} cannot start a name. Use 1 to 32 lower-case letters, digits, "_" or "-".`,
    )
  }
  return {
    ...retentionOf(options),
    prefix,
    timeoutMs: Math.min(positive('timeoutMs', timeoutMs), LONGEST_DELAY_MS),
    sweepMs: Math.min(positive('sweepMs', sweepMs), LONGEST_DELAY_MS),
    onError,
  }
}

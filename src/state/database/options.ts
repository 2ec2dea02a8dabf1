import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { capsOf } from '../caps/admission.ts'
import type { Cap } from '../caps/ledger.ts'
import type { Hub } from '../hub.ts'
import { RETENTION_OPTIONS, type Retention, type RetentionSettings, retentionOf } from '../retention.ts'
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
  /**
   * Starts every table's or key's name. Registries that name the same prefix share their state, whatever they are
   * called. Default: `pipit`, under which registries of different names are kept apart.
   */
  readonly prefix?: string | undefined
  /** How many records the session store keeps. Default: 100,000. */
  readonly maxRecords?: number | undefined
  /** How many bytes of keys and JSON the session store keeps. `maxBytes` is the hub's cap. Default: 128 MiB. */
  readonly maxStoreBytes?: number | undefined
  /** How long to wait for the database before rejecting. Default: 3,000. */
  readonly timeoutMs?: number | undefined
  /** How often expired records and old events are removed. Default: 10,000. */
  readonly sweepMs?: number | undefined
  /** Hears when following or sweeping the database starts to fail; both retry by themselves. Default: stderr. */
  readonly onError?: ((error: unknown) => void) | undefined
}

export const BACKEND_OPTIONS: OptionNames<BackendOptions> = {
  ...RETENTION_OPTIONS,
  prefix: true,
  maxRecords: true,
  maxStoreBytes: true,
  timeoutMs: true,
  sweepMs: true,
  onError: true,
}

/** The options, checked and with their defaults. */
export interface Settings extends RetentionSettings {
  readonly prefix: string
  readonly hasDefaultPrefix: boolean
  readonly storeCaps: readonly [Cap, Cap]
  readonly timeoutMs: number
  readonly sweepMs: number
  readonly onError: (error: unknown) => void
}

/** Timers take anything longer for one millisecond. */
const LONGEST_DELAY_MS = 2 ** 30

/** Checks the options and fills in the defaults. */
export function settingsOf(where: string, options: BackendOptions, known = BACKEND_OPTIONS): Settings {
  checkOptions(where, options, known)
  const { prefix = 'pipit', timeoutMs = 3000, sweepMs = 10_000, onError = console.error } = options
  if (!/^[a-z0-9_-]{1,32}$/.test(prefix)) {
    throw new TypeError(
      `The prefix ${JSON.stringify(prefix)} cannot start a name. Use 1 to 32 lower-case letters, digits, "_" or "-".`,
    )
  }
  return {
    ...retentionOf(options),
    prefix,
    hasDefaultPrefix: options.prefix === undefined,
    storeCaps: capsOf('maxStoreBytes', options.maxRecords, options.maxStoreBytes),
    timeoutMs: Math.min(positive('timeoutMs', timeoutMs), LONGEST_DELAY_MS),
    sweepMs: Math.min(positive('sweepMs', sweepMs), LONGEST_DELAY_MS),
    onError,
  }
}

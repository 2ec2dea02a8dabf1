import type { OptionNames } from '../runtime/options.ts'
import { positive } from './settings.ts'

/** How much a hub keeps for readers that come back, over all its topics. The oldest events go first. */
export interface Retention {
  /** Default: five minutes. */
  readonly maxAgeMs?: number | undefined
  /** Default: 100,000. */
  readonly maxEvents?: number | undefined
  /** Counted as the length of the events' JSON. Default: 128 MiB. */
  readonly maxBytes?: number | undefined
}

export type RetentionSettings = Readonly<Record<keyof Retention, number>>

export const RETENTION_OPTIONS: OptionNames<Retention> = { maxAgeMs: true, maxEvents: true, maxBytes: true }

/** Fills in the defaults. */
export function retentionOf(options: Retention): RetentionSettings {
  return {
    maxAgeMs: positive('maxAgeMs', options.maxAgeMs ?? 300_000),
    maxEvents: positive('maxEvents', options.maxEvents ?? 100_000),
    maxBytes: positive('maxBytes', options.maxBytes ?? 128 * 2 ** 20),
  }
}

import { positive } from './settings.ts'

/** How much a hub keeps for readers that come back, over all its topics. The oldest events go first. */
export interface Retention {
  /** Default: five minutes. */
  readonly maxAgeMs?: number
  /** Default: 100,000. */
  readonly maxEvents?: number
  /** Counted as the length of the events' JSON. Default: 128 MiB. */
  readonly maxBytes?: number
}

/** Fills in the defaults. */
export function retentionOf(options: Retention): Required<Retention> {
  return {
    maxAgeMs: positive('maxAgeMs', options.maxAgeMs ?? 300_000),
    maxEvents: positive('maxEvents', options.maxEvents ?? 100_000),
    maxBytes: positive('maxBytes', options.maxBytes ?? 128 * 2 ** 20),
  }
}

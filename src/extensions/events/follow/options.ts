import { checkOptions, type Fields, type OptionNames } from '../../../index.ts'
import { DELIVERY_MODES, type DeliveryMode } from '../wire.ts'
import type { WebhookReceiver } from './receiver.ts'

/** What to follow, and how. */
export interface FollowOptions {
  /** As the type's `inputSchema` describes them. */
  arguments?: Fields | undefined
  /** Resumes after an earlier event's or subscription's `cursor`. Default: from now. */
  cursor?: string | null | undefined
  /** With `cursor`, skips the events that are older than this. */
  maxAgeMs?: number | undefined
  /** The one mode to use. Default: webhook if there is a receiver, else push, else poll. */
  delivery?: DeliveryMode | undefined
  /** Where webhooks arrive. */
  webhook?: WebhookReceiver | undefined
  /** Called, in its place among the events, where some may have been missed. Without it the loop throws `EventsMissed`. */
  onGap?: (() => unknown) | undefined
  /** Hears of each failure after which the subscription tries again. */
  onRetry?: ((error: Error) => void) | undefined
  /** The shortest wait between polls, whatever the server says. Default: 1,000. */
  minPollMs?: number | undefined
  /** Ends the subscription. The loop then throws the signal's reason. */
  signal?: AbortSignal | undefined
}

const OPTIONS: OptionNames<FollowOptions> = {
  arguments: true,
  cursor: true,
  maxAgeMs: true,
  delivery: true,
  webhook: true,
  onGap: true,
  onRetry: true,
  minPollMs: true,
  signal: true,
}

export function checkFollowOptions(options: FollowOptions): void {
  checkOptions('followEvents()', options, OPTIONS)
  const { delivery, webhook, maxAgeMs = 0, minPollMs = 0 } = options
  if (delivery !== undefined && !DELIVERY_MODES.includes(delivery)) {
    throw new TypeError(`followEvents(): "delivery" is one of ${DELIVERY_MODES.join(', ')}.`)
  }
  if (delivery === 'webhook' && !webhook) {
    throw new TypeError('followEvents(): delivery by webhook needs the option webhook: webhookReceiver(url).')
  }
  for (const [name, ms] of Object.entries({ maxAgeMs, minPollMs })) {
    if (!Number.isSafeInteger(ms) || ms < 0)
      throw new TypeError(`followEvents(): ${name} must be a whole number, zero or more.`)
  }
}

import {
  type Access,
  type ArgumentsOf,
  checkOptions,
  type Fields,
  type InputOf,
  type OptionNames,
  type Principal,
  type PublicFetchOptions,
  type Schema,
} from '../../../index.ts'
import type { DeliveryMode } from '../wire.ts'

/** Settings for all of a feed's event types. */
export interface EventsOptions {
  /** How often clients are told to poll, and how often a type's own `read` is asked for news. Default: 1,000. */
  pollMs?: number | undefined
  /** The longest silence on a stream. A client may ask for less, down to a second. Default: 30,000. */
  heartbeatMs?: number | undefined
  /** How often the access of streams and webhooks is checked again. Default: 30,000. */
  recheckMs?: number | undefined
  /** `false` offers no webhooks. */
  webhooks?: WebhookOptions | false | undefined
}

/** How webhooks are kept and sent. `trustedOrigins`, `resolve` and `fetch` go to `publicFetch`. */
export interface WebhookOptions extends PublicFetchOptions {
  /** The longest that a subscription lasts unless it is refreshed. Default: an hour. */
  ttlMs?: number | undefined
  /** How long a receiver has to answer. Default: 5,000. */
  timeoutMs?: number | undefined
  /** The waits between the attempts to deliver one event. Default: five waits, of about five minutes in all. */
  retryMs?: readonly number[] | undefined
  /** How long a worker may be silent, while the store works, before another takes its webhooks over. Default: 15,000. */
  leaseMs?: number | undefined
  /** The webhook subscriptions that one caller may have. Default: 100. */
  perCaller?: number | undefined
}

/** What `emit` takes for a payload schema. */
export type PayloadOf<Payload> = Payload extends Schema ? InputOf<Payload> : Fields

/** One type of event. */
export interface EventTypeOptions<Input = Schema | undefined, Payload = Schema | undefined> extends Access {
  description?: string | undefined
  /** The schema of a subscription's arguments. */
  input?: Input | undefined
  /** The schema of an event's data, which is an object. */
  payload?: Payload | undefined
  /** Whether a subscription gets an event. It must answer at once. `data` has been through JSON. Default: always. */
  match?:
    | ((
        data: Payload extends Schema ? ArgumentsOf<Payload> : Fields,
        args: ArgumentsOf<Input>,
        principal: Principal | undefined,
      ) => unknown)
    | undefined
  /** Whether a caller may subscribe with these arguments. It is asked again for as long as the subscription lasts. */
  authorize?: ((args: ArgumentsOf<Input>, principal: Principal | undefined) => unknown) | undefined
  /** Reads events from a durable source of your own, in place of `emit`. For `null`, give no events and the present cursor. */
  read?:
    | ((
        cursor: string | null,
        args: ArgumentsOf<Input>,
        context: ReadContext,
      ) => SourcePage<PayloadOf<Payload>> | PromiseLike<SourcePage<PayloadOf<Payload>>>)
    | undefined
  /** Default: all three. */
  delivery?: readonly DeliveryMode[] | undefined
  _meta?: Fields | undefined
}

/** Whom a type's `read` is reading for. */
export interface ReadContext {
  readonly principal: Principal | undefined
  /** The caller's tenant, by the registry's `namespace` option. */
  readonly tenant: string | undefined
  /** The most events to give. */
  readonly limit: number
}

/** An event from a type's own `read`. */
export interface SourceEvent<Data = Fields> {
  /** The same each time that the event is read, so that clients can drop duplicates. */
  id: string
  data: Data
  /** Default: now. */
  timestamp?: Date | undefined
  /** The position after this event. Without it, a subscriber that is cut off within a page is sent the page again. */
  cursor?: string | undefined
}

/** What a type's own `read` gives. */
export interface SourcePage<Data = Fields> {
  events: readonly SourceEvent<Data>[]
  /** The position after these events. */
  cursor: string
  /** Default: whether the page is full. */
  hasMore?: boolean | undefined
  /** Events after the given cursor are no longer there. */
  truncated?: boolean | undefined
}

/** Who gets an event, and what it is known by. */
export interface EmitOptions {
  /** The upstream's own id, by which clients drop an event that is emitted twice. Default: a random one. */
  id?: string | undefined
  /** When it happened. Default: now. */
  timestamp?: Date | undefined
  /** The tenant that it belongs to, such as `ex.tenant`. `null` or `undefined` is the callers that have none. */
  namespace?: string | null | undefined
  /** Sends it to every tenant. */
  everyTenant?: boolean | undefined
}

export interface WebhookSettings {
  readonly ttlMs: number
  readonly timeoutMs: number
  readonly retryMs: readonly number[]
  readonly leaseMs: number
  readonly perCaller: number
  readonly network: PublicFetchOptions
}

export interface Settings {
  readonly pollMs: number
  readonly heartbeatMs: number
  readonly recheckMs: number
  readonly webhooks: WebhookSettings | undefined
}

const OPTIONS: OptionNames<EventsOptions> = { pollMs: true, heartbeatMs: true, recheckMs: true, webhooks: true }
const WEBHOOK_OPTIONS: OptionNames<WebhookOptions> = {
  ttlMs: true,
  timeoutMs: true,
  retryMs: true,
  leaseMs: true,
  perCaller: true,
  trustedOrigins: true,
  resolve: true,
  fetch: true,
}
export const TYPE_OPTIONS: OptionNames<EventTypeOptions> = {
  description: true,
  input: true,
  payload: true,
  match: true,
  authorize: true,
  read: true,
  delivery: true,
  visible: true,
  scopes: true,
  _meta: true,
}
export const EMIT_OPTIONS: OptionNames<EmitOptions> = { id: true, timestamp: true, namespace: true, everyTenant: true }

export function settingsOf(options: EventsOptions): Settings {
  checkOptions('events()', options, OPTIONS)
  const { pollMs = 1000, heartbeatMs = 30_000, recheckMs = 30_000, webhooks = {} } = options
  const times = checkedCounts({ pollMs, heartbeatMs, recheckMs })
  return { ...times, webhooks: webhooks === false ? undefined : webhookSettingsOf(webhooks) }
}

function webhookSettingsOf(options: WebhookOptions): WebhookSettings {
  checkOptions('events(): webhooks', options, WEBHOOK_OPTIONS)
  const {
    ttlMs = 3_600_000,
    timeoutMs = 5000,
    retryMs = [250, 2000, 15_000, 60_000, 180_000],
    leaseMs = 15_000,
    perCaller = 100,
    ...network
  } = options
  if (!Array.isArray(retryMs)) throw new TypeError('events(): retryMs must be a list of waits in milliseconds.')
  for (const wait of retryMs) checkedCounts({ 'each of retryMs': wait })
  return { ...checkedCounts({ ttlMs, timeoutMs, leaseMs, perCaller }), retryMs: [...retryMs], network }
}

function checkedCounts<Counts extends Record<string, number>>(counts: Counts): Counts {
  for (const [name, count] of Object.entries(counts)) {
    if (Number.isInteger(count) && count > 0 && count < 2 ** 31) continue
    throw new TypeError(`events(): ${name} must be a whole number above zero and below 2^31.`)
  }
  return counts
}

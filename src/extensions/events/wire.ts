// The names and shapes of the Events extension (SEP-3415).
import type { Fields, JsonSchema } from '../../index.ts'

export const EVENTS = 'io.modelcontextprotocol/events'

export const NOTIFICATIONS = {
  active: 'notifications/events/active',
  event: 'notifications/events/event',
  heartbeat: 'notifications/events/heartbeat',
  error: 'notifications/events/error',
  terminated: 'notifications/events/terminated',
  listChanged: 'notifications/events/list_changed',
} as const

export const SUBSCRIPTION_HEADER = 'x-mcp-subscription-id'
/** The largest body that a webhook's receiver has to take. */
export const WEBHOOK_BYTES: number = 256 * 1024

/** The JSON-RPC error codes that the extension adds. */
export const EventsErrorCode = {
  NotFound: -32023,
  Forbidden: -32024,
  ResourceExhausted: -32025,
  Unsupported: -32026,
  CallbackEndpointError: -32027,
} as const

/** How events reach a subscriber. */
export type DeliveryMode = 'poll' | 'push' | 'webhook'

/** In the order in which a client prefers them. */
export const DELIVERY_MODES: readonly DeliveryMode[] = ['webhook', 'push', 'poll']

/** An event type, as `events/list` describes it. */
export interface EventDescriptor {
  name: string
  description?: string | undefined
  delivery: DeliveryMode[]
  inputSchema: JsonSchema
  payloadSchema: JsonSchema
  _meta?: Fields | undefined
}

/** One event. Its `data` comes from outside, and deserves the same caution as a tool's result. */
export interface EventOccurrence<Data = Fields> {
  eventId: string
  name: string
  /** When it happened, in ISO 8601. */
  timestamp: string
  data: Data
  /** Where to resume once this event has been dealt with. It is `null` for a type that cannot replay. */
  cursor?: string | null
}

/** Why a webhook's endpoint did not take a message. It says no more, so that it cannot be used to probe a network. */
export type DeliveryFailure =
  'connection_refused' | 'timeout' | 'tls_error' | 'http_4xx' | 'http_5xx' | 'challenge_failed'

/** How a webhook's deliveries are going. */
export interface DeliveryStatus {
  active: boolean
  lastDeliveryAt?: string | null | undefined
  lastError?: DeliveryFailure | null | undefined
  failedSince?: string | undefined
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export { EventFeed, events } from './feed/feed.ts'
export type {
  EmitOptions,
  EventsOptions,
  EventTypeOptions,
  ReadContext,
  SourceEvent,
  SourcePage,
  WebhookOptions,
} from './feed/options.ts'
export { eventsClient, listEvents } from './follow/client.ts'
export type { FollowOptions } from './follow/options.ts'
export { type WebhookReceiver, webhookReceiver } from './follow/receiver.ts'
export { EventSubscription, EventsMissed, followEvents } from './follow/subscription.ts'
export {
  type DeliveryMode,
  type DeliveryStatus,
  type EventDescriptor,
  type EventOccurrence,
  EventsErrorCode,
} from './wire.ts'

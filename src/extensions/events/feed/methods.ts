// The extension's five methods.
import {
  ErrorCode,
  type Exchange,
  type Extension,
  type Fields,
  type MethodOptions,
  ProtocolError,
  writeJson,
} from '../../../index.ts'
import type { SubscribeParams, UnsubscribeParams, Webhooks } from '../webhooks/webhooks.ts'
import { EventsErrorCode } from '../wire.ts'
import type { Channels, SubscriptionParams } from './channels.ts'
import type { EventType } from './event-type.ts'
import type { Settings } from './options.ts'
import { PushStream } from './push.ts'
import { PAGE_EVENTS } from './source.ts'

/** What a feed has once a registry has taken it. */
export interface Service {
  readonly channels: Channels
  readonly webhooks: Webhooks | undefined
}

const MOST_EVENTS = 1000
/** Arguments are held for as long as their subscription. */
const ARGUMENT_CHARS = 16_384
const SHORTEST_HEARTBEAT_MS = 1000

const text = { type: 'string' }
const positive = { type: 'integer', minimum: 1 }
const url = { type: 'string', maxLength: 2048 }
const POSITION = { cursor: { type: ['string', 'null'], maxLength: 4096 }, maxAgeMs: { type: 'integer', minimum: 0 } }
const WEBHOOK = {
  delivery: {
    type: 'object',
    properties: { mode: { const: 'webhook' }, url, secret: text },
    required: ['mode', 'url', 'secret'],
  },
  ttlMs: { type: ['integer', 'null'], minimum: 0 },
}
const WEBHOOK_TARGET = { delivery: { type: 'object', properties: { url }, required: ['url'] } }

export function declareMethods(
  extension: Extension,
  types: ReadonlyMap<string, EventType>,
  settings: Settings,
  service: () => Service,
): void {
  /** Declares a method that is about the event type which its `name` names. */
  function about<Params>(method: string, fields: Fields, handler: (params: Params, ex: Exchange) => unknown): void {
    const properties = { name: text, arguments: { type: 'object' }, ...fields }
    const options: MethodOptions = {
      params: { type: 'object', properties, required: fields.delivery ? ['name', 'delivery'] : ['name'] },
      nameParam: 'name',
      argumentsSchema: ({ name }, ex) => service().channels.find(name as string, ex)?.type.descriptor.inputSchema,
    }
    extension.method(method, options, (params, ex) => {
      requireSmallArguments((params as SubscriptionParams).arguments)
      return handler(params as Params, ex)
    })
  }

  function webhooks(): Webhooks {
    const { webhooks } = service()
    if (webhooks) return webhooks
    const data = { feature: 'deliveryMode', value: 'webhook' }
    throw new ProtocolError(EventsErrorCode.Unsupported, 'This server sends no webhooks.', { data })
  }

  extension.method('events/list', { listField: 'events' }, (_params, ex) => ({
    events: [...types.values()].filter((type) => type.isVisibleTo(ex.principal, ex)).map((type) => type.descriptor),
  }))

  about(
    'events/poll',
    { ...POSITION, maxEvents: positive },
    async (params: SubscriptionParams & { maxEvents?: number | bigint }, ex) => {
      const { channel, subscriber, from } = await service().channels.admit(params, 'poll', ex)
      const limit = Math.min(Number(params.maxEvents ?? PAGE_EVENTS), MOST_EVENTS)
      const { entries, cursor, truncated, hasMore } = await channel.source.read(subscriber, from, limit)
      return { events: entries.map(({ event }) => event), cursor, truncated, hasMore, nextPollMs: settings.pollMs }
    },
  )

  about(
    'events/stream',
    { ...POSITION, heartbeatMs: positive },
    async (params: SubscriptionParams & { heartbeatMs?: number | bigint }, ex) => {
      const admitted = await service().channels.admit(params, 'push', ex)
      const first = await admitted.channel.source.read(admitted.subscriber, admitted.from, 1)
      const asked = Math.max(Number(params.heartbeatMs ?? settings.heartbeatMs), SHORTEST_HEARTBEAT_MS)
      return ex.openStream((stream) => PushStream.serve(admitted, first, stream, Math.min(asked, settings.heartbeatMs)))
    },
  )

  about('events/subscribe', { ...POSITION, ...WEBHOOK }, (params: SubscribeParams, ex) =>
    webhooks().subscribe(params, ex),
  )
  about('events/unsubscribe', WEBHOOK_TARGET, (params: UnsubscribeParams, ex) => webhooks().unsubscribe(params, ex))
}

function requireSmallArguments(given: unknown): void {
  if (given === undefined || writeJson(given).length <= ARGUMENT_CHARS) return
  throw new ProtocolError(ErrorCode.InvalidParams, `A subscription's arguments are over ${ARGUMENT_CHARS} characters.`)
}

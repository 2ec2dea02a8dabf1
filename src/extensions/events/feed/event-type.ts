import {
  type Awaitable,
  andThen,
  type Compiled,
  checkAccess,
  checkOptions,
  compileInput,
  compileOutput,
  ErrorCode,
  type ExtensionHost,
  type Fields,
  holds,
  mirroredParams,
  type Principal,
  ProtocolError,
  writeJson,
} from '../../../index.ts'
import {
  DELIVERY_MODES,
  type DeliveryMode,
  type EventDescriptor,
  type EventOccurrence,
  EventsErrorCode,
  isFields,
  WEBHOOK_BYTES,
} from '../wire.ts'
import { type EventTypeOptions, type Settings, type SourceEvent, TYPE_OPTIONS } from './options.ts'
import type { Subscriber } from './source.ts'

/** Leaves room for a cursor in a webhook's body. */
export const EVENT_BYTES = WEBHOOK_BYTES - 8192

type Reporter = Pick<ExtensionHost, 'report'>

/** An event that has been checked, with the length of its JSON. */
export interface CheckedEvent {
  readonly event: EventOccurrence
  readonly size: number
}

/** One declaration: what it lists, whom it admits, and which events it takes. */
export class EventType {
  readonly name: string
  readonly options: EventTypeOptions
  readonly descriptor: EventDescriptor
  readonly #where: string
  readonly #input: Compiled
  readonly #payload: Compiled | undefined

  constructor(name: string, options: EventTypeOptions, settings: Settings) {
    if (typeof name !== 'string' || name === '')
      throw new TypeError('An event type needs a name as its first argument.')
    const where = `event type "${name}"`
    checkTypeOptions(options, where)
    const offered = DELIVERY_MODES.filter((mode) => mode !== 'webhook' || settings.webhooks)
    const { description, input, payload, delivery = offered, _meta } = options
    if (!Array.isArray(delivery) || delivery.length === 0 || !delivery.every((mode) => offered.includes(mode))) {
      throw new TypeError(`${where}: "delivery" lists one or more of ${offered.join(', ')}.`)
    }
    this.name = name
    this.options = { ...options }
    this.#where = where
    this.#input = compileInput(input, where)
    this.#payload = payload && compileOutput(payload, where)
    const payloadSchema = this.#payload?.json ?? { type: 'object' }
    if (![payloadSchema.type ?? 'object'].flat().includes('object')) {
      throw new TypeError(`${where}: "payload" must describe an object. Wrap it, as in z.object({ value: … }).`)
    }
    const inputSchema = this.#input.json
    mirroredParams(inputSchema)
    this.descriptor = { name, description, delivery: [...new Set(delivery)], inputSchema, payloadSchema, _meta }
  }

  isVisibleTo(principal: Principal | undefined, reporter: Reporter): boolean {
    const { visible } = this.options
    return !visible || holds('visible', visible, principal, reporter)
  }

  requireMode(mode: DeliveryMode): void {
    const { delivery } = this.descriptor
    if (delivery.includes(mode)) return
    const message = `The ${this.#where} is delivered by ${delivery.join(' or ')}, not by ${mode}.`
    throw new ProtocolError(EventsErrorCode.Unsupported, message, { data: { feature: 'deliveryMode', value: mode } })
  }

  async validArguments(given: Fields = {}): Promise<Fields> {
    const checked = await this.#input.validate(given)
    if (checked.problem === undefined) return checked.value as Fields
    throw new ProtocolError(ErrorCode.InvalidParams, `Invalid arguments for ${this.#where}: ${checked.problem}`)
  }

  async requireAccess({ args, principal }: Subscriber, host: ExtensionHost): Promise<void> {
    const { scopes = [], authorize } = this.options
    const hasScopes = scopes.every((scope) => principal?.scopes.includes(scope))
    const mayUse = hasScopes && host.passesMounts(principal) && this.isVisibleTo(principal, host)
    if (mayUse && (!authorize || (await authorize(args, principal)))) return
    throw new ProtocolError(EventsErrorCode.Forbidden, `You may not subscribe to ${this.#where} with these arguments.`)
  }

  matches(data: Fields, { args, principal }: Subscriber, reporter: Reporter): boolean {
    const { match } = this.options
    return !match || holds('match', (data: Fields) => match(data, args, principal), data, reporter)
  }

  /** Throws a `TypeError` for an event that subscribers could not be sent. */
  check({ id, data, timestamp = new Date() }: SourceEvent<unknown>): Awaitable<CheckedEvent> {
    const fault = (what: string): TypeError => new TypeError(`An event of ${this.#where} ${what}`)
    if (typeof id !== 'string' || id === '') throw fault('needs an id that is a string.')
    if (!(timestamp instanceof Date) || Number.isNaN(timestamp.getTime()))
      throw fault('needs a valid Date as its timestamp.')
    return andThen(this.#payload?.validate(data) ?? { value: data }, (checked) => {
      if (checked.problem !== undefined) throw fault(`breaks its payload schema: ${checked.problem}`)
      if (!isFields(checked.value)) throw fault('needs an object as its data.')
      const event = { eventId: id, name: this.name, timestamp: timestamp.toISOString(), data: checked.value }
      const json = writeJson(event)
      if (json.length * 3 > EVENT_BYTES && new TextEncoder().encode(json).length > EVENT_BYTES) {
        throw fault(`is larger than ${EVENT_BYTES / 1024} KiB. Send an id, and let a tool fetch the rest.`)
      }
      return { event, size: json.length }
    })
  }
}

function checkTypeOptions(options: EventTypeOptions, where: string): void {
  checkOptions(where, options, TYPE_OPTIONS)
  checkAccess(options, where)
  for (const option of ['match', 'authorize', 'read'] as const) {
    if (options[option] === undefined || typeof options[option] === 'function') continue
    throw new TypeError(`${where}: "${option}" must be a function.`)
  }
}

export function unknownType(name: string): ProtocolError {
  const message = `There is no event type ${writeJson(name.slice(0, 200))}.`
  return new ProtocolError(EventsErrorCode.NotFound, message, { data: { kind: 'event' } })
}

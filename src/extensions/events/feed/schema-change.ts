import { canonicalJson, type Fields, type JsonSchema, ProtocolError } from '../../../index.ts'
import { type EventDescriptor, EventsErrorCode, isFields } from '../wire.ts'

const FOR_PEOPLE = ['title', 'description', 'examples']

/** The error that ends a type's subscriptions, unless its new schemas only add to the old ones. */
export function breakingChange(before: EventDescriptor, after: EventDescriptor): ProtocolError | undefined {
  const feature = (['inputSchema', 'payloadSchema'] as const).find(
    (schema) => !onlyAdds(before[schema], after[schema], schema === 'inputSchema'),
  )
  const data = { feature, reason: 'schema_changed' }
  return (
    feature &&
    new ProtocolError(EventsErrorCode.Unsupported, `The ${feature} of this event type has changed.`, { data })
  )
}

/** A subscriber writes the input and reads the payload, so one may not require more, and the other not promise less. */
function onlyAdds(before: JsonSchema, after: JsonSchema, isInput: boolean): boolean {
  const isWithin = (few: unknown = [], many: unknown = []): boolean =>
    (few as unknown[]).every((value) => (many as unknown[]).includes(value))
  const keeps = (old: unknown, now: unknown): boolean =>
    isFields(old) && isFields(now) ? onlyAdds(old, now, isInput) : canonicalJson(old) === canonicalJson(now)
  return Object.keys({ ...before, ...after }).every((keyword) => {
    const [old, now] = [before[keyword], after[keyword]]
    if (keyword === 'required') return isInput ? isWithin(now, old) : isWithin(old, now)
    if (keyword === 'enum' && old && now) return isWithin(old, now)
    if (keyword !== 'properties') return FOR_PEOPLE.includes(keyword) || keeps(old, now)
    return Object.entries(old ?? {}).every(([field, schema]) => keeps(schema, (now as Fields | undefined)?.[field]))
  })
}

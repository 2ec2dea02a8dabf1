// Finds the fields of a body, so that each can be an argument.
import type { JsonSchema } from '../../../index.ts'
import { isObject, listOf, objectOf } from '../document/values.ts'

export interface BodyFields {
  readonly fields: Map<string, JsonSchema>
  readonly required: Set<string>
  /** The schema of any other field, or `undefined` if the document speaks of none. */
  readonly others: JsonSchema | true | undefined
}

/** Unions within unions are opened only this far, which also ends a cycle of them. */
const DEEPEST_UNION = 4

/** The fields of an object, or of all the objects in a union. Gives `undefined` if the body may be something else. */
export function fieldsOf(schema: JsonSchema, depth = 0): BodyFields | undefined {
  const { type, properties, required, additionalProperties, anyOf } = schema
  const mayBeObject = type ? [type].flat().includes('object') : (properties ?? anyOf) !== undefined
  if (!mayBeObject || depth > DEEPEST_UNION) return undefined
  const own: BodyFields = {
    fields: new Map(Object.entries(objectOf(properties)) as [string, JsonSchema][]),
    required: new Set(listOf(required) as string[]),
    others: additionalProperties === true || isObject(additionalProperties) ? additionalProperties : undefined,
  }
  const objects = (listOf(anyOf) as JsonSchema[]).filter((branch) => branch.type !== 'null')
  const branches = objects.map((branch) => fieldsOf(branch, depth + 1))
  if (branches.length === 0) return own
  return branches.every((branch) => branch !== undefined) ? withBranches(own, branches) : undefined
}

function withBranches(own: BodyFields, branches: BodyFields[]): BodyFields {
  const variants = new Map<string, Set<JsonSchema>>()
  for (const { fields } of branches) {
    for (const [name, field] of fields) variants.set(name, (variants.get(name) ?? new Set()).add(field))
  }
  for (const [name, [...schemas]] of variants) {
    if (!own.fields.has(name))
      own.fields.set(name, schemas.length > 1 ? { anyOf: schemas } : (schemas[0] as JsonSchema))
  }
  for (const name of branches[0]?.required ?? []) {
    if (branches.every(({ required }) => required.has(name))) own.required.add(name)
  }
  const isOpen = branches.some(({ others, fields, required }) => others || fields.size + required.size === 0)
  return { ...own, others: own.others ?? (isOpen || undefined) }
}

/** Whether a field of a multipart body is a file. */
export function isFile({ format, contentMediaType, contentEncoding }: JsonSchema): boolean {
  return format === 'binary' || (contentMediaType !== undefined && contentEncoding === undefined)
}

/** The schema of an argument that holds bytes. */
export function fileSchema(description: unknown): JsonSchema {
  const how = 'A file: Base64, or a data: URL such as data:text/csv;name=a.csv;base64,…'
  return { type: 'string', description: description ? `${description}\n${how}` : how }
}

import type { SchemaDraft } from '@cfworker/json-schema'
import { isObject } from '../protocol/messages.ts'
import { eachSchema, entriesOf, type JsonSchema, mistake, type Path } from './json-schema.ts'
import { isResolved, linkResources } from './resources.ts'

const DIALECTS = new Map<string, SchemaDraft>([
  ['draft/2020-12', '2020-12'],
  ['draft/2019-09', '2019-09'],
  ['draft-07', '7'],
  ['draft-06', '7'],
  ['draft-04', '4'],
])
const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']
const LISTS = ['required', 'enum', 'allOf', 'anyOf', 'oneOf', 'prefixItems']

/** The draft that a schema declares, 2020-12 if it declares none, or `undefined` for a dialect we do not know. */
export function draftOf({ $schema }: JsonSchema): SchemaDraft | undefined {
  if ($schema === undefined) return '2020-12'
  return DIALECTS.get(/^https?:\/\/json-schema\.org\/(.+)\/schema#?$/.exec(String($schema))?.[1] ?? '')
}

/** A copy of an author's JSON Schema. Throws for whatever would otherwise fail, or check nothing, at the first call. */
export function checkedCopy(schema: JsonSchema, where: string): JsonSchema {
  let json: JsonSchema
  try {
    json = JSON.parse(JSON.stringify(schema, refuseLibrarySchemas))
  } catch (cause) {
    throw mistake(where, [], `is not plain JSON Schema: ${(cause as Error).message}`)
  }
  if (!draftOf(json)) {
    const fix = 'Use 2020-12, 2019-09, draft-07, draft-06 or draft-04, or leave `$schema` out.'
    throw mistake(where, [], `declares the unsupported dialect ${JSON.stringify(json.$schema)}. ${fix}`)
  }
  const resources = linkResources(json, where)
  eachSchema(json, (node, path) => {
    checkKeywords(node, path, where)
    if (node.$ref === undefined || isResolved(String(node.$ref), resources)) return
    const fix = 'Nothing is fetched: put the definition under `$defs` and refer to "#/$defs/NAME".'
    throw mistake(where, path, `refers to ${JSON.stringify(node.$ref)}, which is not in the schema. ${fix}`)
  })
  return json
}

function refuseLibrarySchemas(this: JsonSchema, key: string, value: unknown): unknown {
  if (!('~standard' in Object(this[key]))) return value
  throw new Error(
    `"${key}" holds a library's schema. Wrap the fields in its object type, as in z.object({ ${key}: … }).`,
  )
}

function checkKeywords(node: JsonSchema, path: Path, where: string): void {
  if (node.type !== undefined && ![node.type].flat().every((name) => TYPES.includes(name))) {
    throw mistake(where, path, `has the unknown type ${JSON.stringify(node.type)}. Use ${TYPES.join(', ')}.`)
  }
  for (const keyword of LISTS) {
    if (node[keyword] === undefined || Array.isArray(node[keyword])) continue
    const fix = keyword === 'required' ? 'List the names of required fields on their object.' : 'Make it an array.'
    throw mistake(where, path, `has a \`${keyword}\` that is not a list. ${fix}`)
  }
  for (const [name, field] of entriesOf(node.properties)) {
    if (isObject(field) || typeof field === 'boolean') continue
    throw mistake(where, [...path, name], 'is not a schema. Write it like { "type": "string" }.')
  }
  for (const pattern of [node.pattern ?? '', ...Object.keys(node.patternProperties ?? {})]) {
    try {
      new RegExp(pattern as string, 'u')
    } catch (cause) {
      const fix = 'Write it as a JavaScript regular expression that is valid with the `u` flag.'
      throw mistake(where, path, `has a bad pattern (${(cause as Error).message}). ${fix}`)
    }
  }
}

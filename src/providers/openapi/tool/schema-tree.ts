// Writes a graph of schemas out as one JSON Schema of bounded size.
import type { JsonSchema } from '../../../index.ts'
import { keysOf } from '../document/references.ts'
import { type Data, isObject } from '../document/values.ts'
import { argumentName } from './names.ts'
import type { Schemas } from './schemas.ts'

/** A schema of up to this many parts is repeated wherever it is used, since not every host follows a `$ref`. */
const LARGEST_REPEATED = 100
/** In some documents nearly every schema leads to every other. Past this many parts, deeper ones keep only their type. */
const MOST_PARTS = 2000
/** Nor is a schema opened that lies this far below the root. */
const DEEPEST = 32
/** Past this many characters of descriptions, the deepest fields lose theirs. */
const MOST_DESCRIBED = 12_000

/** The keywords of a converted schema that hold others: by name, and alone or in a list. */
const NAMING = ['properties', '$defs']
const HOLDING = ['items', 'additionalProperties', 'prefixItems', 'anyOf']

/** `root` with no cycle. What is recursive, or large and used twice, goes under `$defs`. Throws if a part is broken. */
export function treeOf(root: JsonSchema, schemas: Schemas): JsonSchema {
  // A schema with no facts was made for this tool alone, from converted ones.
  const sizeOf = (schema: JsonSchema): number =>
    schemas.factsOf(schema)?.size ?? childrenOf(schema).reduce((sum, child) => sum + sizeOf(child), 1)
  if (sizeOf(root) <= LARGEST_REPEATED) return root

  const uses = new Map([[root, 1]])
  const depths = new Map([[root, 0]])
  const opened = new Set<JsonSchema>()
  let parts = 0
  // A map's iterator reaches what is added on the way, so this goes breadth first and keeps the parts nearest the root.
  for (const [schema] of uses) {
    const fault = schemas.factsOf(schema)?.fault
    if (fault) throw fault
    const depth = depths.get(schema) as number
    if (parts > MOST_PARTS || depth >= DEEPEST) continue
    opened.add(schema)
    for (const child of childrenOf(schema)) {
      const isRepeated = sizeOf(child) <= LARGEST_REPEATED
      parts += isRepeated ? sizeOf(child) : 1
      if (isRepeated) continue
      uses.set(child, (uses.get(child) ?? 0) + 1)
      if (!depths.has(child)) depths.set(child, depth + 1)
    }
  }

  const names = new Map<JsonSchema, string>()
  const taken = new Set<string>()
  function write(schema: JsonSchema): JsonSchema {
    if (!uses.has(schema)) return schema
    if (!opened.has(schema)) return { type: schema.type, nullable: schema.nullable, description: schema.description }
    if (uses.get(schema) === 1) return withChildren(schema, write)
    if (!names.has(schema)) {
      names.set(schema, argumentName(keysOf(schemas.factsOf(schema)?.ref ?? '').at(-1) ?? '', 'schema', taken))
    }
    return { $ref: `#/$defs/${names.get(schema)}` }
  }
  const tree = write(root)
  const definitions: [string, JsonSchema][] = []
  for (const [schema, name] of names) definitions.push([name, withChildren(schema, write)])
  const whole = definitions.length > 0 ? { ...tree, $defs: Object.fromEntries(definitions) } : tree
  const depth = affordableDepth(whole)
  return depth === Number.POSITIVE_INFINITY ? whole : describedTo(whole, depth)
}

/** How many levels below `root` can keep their descriptions. The first, which holds the arguments, always does. */
function affordableDepth(root: JsonSchema): number {
  let [depth, characters] = [0, 0]
  for (let level = childrenOf(root); level.length > 0; level = level.flatMap(childrenOf)) {
    for (const { description = '' } of level) characters += (description as string).length
    if (depth > 0 && characters > MOST_DESCRIBED) return depth
    depth++
  }
  return Number.POSITIVE_INFINITY
}

function describedTo(schema: JsonSchema, depth: number): JsonSchema {
  const copy = withChildren(schema, (child) => describedTo(child, depth - 1))
  return depth < 0 ? { ...copy, description: undefined } : copy
}

function childrenOf(schema: JsonSchema): JsonSchema[] {
  let children: unknown[] = []
  for (const keyword of NAMING) if (schema[keyword]) children = children.concat(Object.values(schema[keyword]))
  for (const keyword of HOLDING) if (schema[keyword]) children = children.concat(schema[keyword])
  return children.filter(isObject)
}

/** A copy of a converted schema, with `change` applied to each schema directly below it. */
function withChildren(schema: JsonSchema, change: (child: JsonSchema) => JsonSchema): JsonSchema {
  const copy = { ...schema }
  for (const keyword of NAMING.filter((one) => schema[one])) {
    const fields = Object.entries(schema[keyword] as Data)
    copy[keyword] = Object.fromEntries(fields.map(([name, field]) => [name, change(field as JsonSchema)]))
  }
  for (const keyword of HOLDING) {
    const held = schema[keyword]
    if (Array.isArray(held)) copy[keyword] = held.map(change)
    else if (isObject(held)) copy[keyword] = change(held)
  }
  return copy
}

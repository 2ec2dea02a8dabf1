import { writeJson } from '../protocol/json.ts'
import { isObject } from '../protocol/messages.ts'
import { entriesOf, facetsOf, type JsonSchema, listOf, resolveRef } from './json-schema.ts'

/** One object schema with named fields. */
export type ObjectSchema = JsonSchema & { properties: Record<string, unknown>; required?: string[] }

/**
 * `node` as a single object schema, or `undefined` if it describes something else. Hosts build forms and model
 * prompts from `properties` alone, so unions and intersections are merged into the fields that they have.
 */
export function objectRoot(node: unknown, root: JsonSchema, above: unknown[] = []): ObjectSchema | undefined {
  if (!isObject(node) || above.includes(node)) return undefined
  const { $ref, allOf, anyOf, oneOf, ...own } = node
  if (own.type !== undefined && ![own.type].flat().includes('object')) return undefined

  const merged = (child: unknown): ObjectSchema | undefined => objectRoot(child, root, [...above, node])
  const parts = [...($ref === undefined ? [] : [resolveRef($ref, root)]), ...listOf(allOf)].map(merged)
  for (const branches of [anyOf, oneOf].filter(Array.isArray)) {
    const objects = branches.filter((branch) => branch?.type !== 'null').map(merged)
    parts.push(objects.length && objects.every((branch) => branch !== undefined) ? either(objects) : undefined)
  }
  const isDeclared = own.type !== undefined || own.properties !== undefined || own.required !== undefined
  if (!isDeclared && (parts.length === 0 || parts.includes(undefined))) return undefined

  const self = { ...own, type: 'object', properties: isObject(own.properties) ? own.properties : {} }
  return parts.length ? both([self, ...parts.filter((part) => part !== undefined)]) : self
}

/** For each branch of the unions at the root, the whole object as that branch narrows it. */
export function objectBranches(root: JsonSchema): ObjectSchema[] {
  const branchesOf = (node: unknown): unknown[] =>
    facetsOf(node, root).flatMap(({ anyOf, oneOf }) => [...listOf(anyOf), ...listOf(oneOf)])
  const whole = objectRoot(root, root)
  return branchesOf(root)
    .filter((branch) => branchesOf(branch).length === 0)
    .flatMap((branch) => objectRoot({ allOf: [whole, branch] }, root) ?? [])
}

function both(parts: ObjectSchema[]): ObjectSchema {
  const keywords = Object.fromEntries(parts.toReversed().flatMap(Object.entries))
  const required = [...new Set(parts.flatMap((part) => listOf(part.required) as string[]))]
  return {
    ...keywords,
    properties: mergeFields(parts, (allOf) => ({ allOf })),
    ...(required.length > 0 && { required }),
  }
}

function either(branches: ObjectSchema[]): ObjectSchema {
  if (branches.length === 1) return branches[0] as ObjectSchema
  const required = listOf(branches[0]?.required).filter((name) =>
    branches.every((branch) => listOf(branch.required).includes(name)),
  )
  return {
    properties: mergeFields(branches, anyOfVariants),
    required: required as string[],
    ...(branches.every((branch) => branch.additionalProperties === false) && { additionalProperties: false }),
  }
}

function mergeFields(parts: ObjectSchema[], combine: (variants: unknown[]) => JsonSchema): Record<string, unknown> {
  const fields = new Map<string, Map<string, unknown>>()
  for (const [name, field] of parts.flatMap((part) => entriesOf(part.properties))) {
    fields.set(name, (fields.get(name) ?? new Map()).set(writeJson(field), field))
  }
  return Object.fromEntries(
    [...fields].map(([name, byText]) => [
      name,
      byText.size > 1 ? combine([...byText.values()]) : [...byText.values()][0],
    ]),
  )
}

/** A discriminator's literals read best as one enum. */
function anyOfVariants(variants: unknown[]): JsonSchema {
  const schemas = variants.filter(isObject)
  const type = schemas[0]?.type
  const isBareList = ({ type: own, const: literal, enum: list, ...rest }: JsonSchema): boolean =>
    own === type && (literal ?? list) !== undefined && Object.keys(rest).length === 0
  if (schemas.length < variants.length || !schemas.every(isBareList)) return { anyOf: variants }
  const values = schemas.flatMap((schema) => ('const' in schema ? [schema.const] : schema.enum))
  return { ...(type !== undefined && { type }), enum: [...new Set(values)] }
}

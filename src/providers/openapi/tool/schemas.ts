// Turns a document's schemas into those of a request. References become the objects that they point to, so the result
// is a graph that may have cycles, which schema-tree.ts writes out for each tool.
import type { JsonSchema } from '../../../index.ts'
import type { References } from '../document/references.ts'
import { type Data, isObject, listOf, objectOf } from '../document/values.ts'
import { keywordsOf } from './keywords.ts'

/** What is known of a converted schema. */
export interface Facts {
  /** How many schemas it has when it is written out in full. That is infinite for one that is recursive or broken. */
  size: number
  /** The reference that first led to it. */
  readonly ref: string | undefined
  fault?: Error
}

/** The schemas that all describe one value: what a schema refers to, the members of its `allOf`, and last itself. */
interface Parts {
  readonly schemas: Data[]
  readonly ref: string | undefined
}

/** Conversion stops this far down, so that a chain of thousands of references cannot overflow the stack. */
const DEEPEST = 200

export class Schemas {
  readonly #references: References
  readonly #converted = new Map<Data | string, JsonSchema>()
  readonly #facts = new Map<JsonSchema, Facts>()
  readonly #ids = new Map<Data, number>()
  /** Whether the conversion under way is for a merge patch. */
  #isMergePatch = false
  /** Schemas that were met too far down, each with the step that fills it in. */
  readonly #postponed: (() => void)[] = []

  constructor(references: References) {
    this.#references = references
  }

  /**
   * The result is shared, and must not be changed. In a merge patch every field may be left out, or be `null` to
   * remove it (RFC 7396).
   */
  convert(given: unknown, isMergePatch: boolean): JsonSchema {
    this.#isMergePatch = isMergePatch
    const schema = this.#convert(this.#partsOf([given]), 0)
    while (this.#postponed.length > 0) this.#postponed.pop()?.()
    const fault = this.factsOf(schema)?.fault
    if (fault) throw fault
    return schema
  }

  /** Gives `undefined` for a schema that was made elsewhere. */
  factsOf(schema: JsonSchema): Facts | undefined {
    return this.#facts.get(schema)
  }

  #convert(parts: Parts, depth: number): JsonSchema {
    const { schemas, ref } = parts
    const isPlain = schemas.length === 1 && !this.#isMergePatch
    const key = isPlain ? (schemas[0] as Data) : `${this.#isMergePatch} ${schemas.map((part) => this.#idOf(part))}`
    const known = this.#converted.get(key)
    if (known) return known

    const schema = keywordsOf(schemas)
    if (this.#isMergePatch) schema.nullable = true
    const facts: Facts = { size: Number.POSITIVE_INFINITY, ref }
    this.#converted.set(key, schema)
    this.#facts.set(schema, facts)
    const fill = (from: number): void => {
      try {
        facts.size = this.#addChildren(schema, schemas, from)
      } catch (fault) {
        // Other schemas of a cycle already hold this one, so the fault stays with it for whichever tool reaches it.
        facts.fault = fault as Error
      }
    }
    if (depth < DEEPEST) fill(depth)
    else this.#postponed.push(() => fill(0))
    return schema
  }

  /** Gives the schema's size. */
  #addChildren(schema: JsonSchema, parts: Data[], depth: number): number {
    let size = 1
    const child = (found: Parts): JsonSchema => {
      const converted = this.#convert(found, depth + 1)
      size += (this.#facts.get(converted) as Facts).size
      return converted
    }
    const childOf = (...given: unknown[]): JsonSchema => child(this.#partsOf(given))

    for (const {
      properties,
      required,
      items,
      prefixItems,
      additionalProperties,
      patternProperties,
    } of parts.toReversed()) {
      if (isObject(items)) schema.items ??= childOf(...parts.map((part) => part.items))
      if (Array.isArray(prefixItems)) schema.prefixItems ??= prefixItems.map((member) => childOf(member))
      if (patternProperties || additionalProperties === true) schema.additionalProperties ??= true
      else if (isObject(additionalProperties)) schema.additionalProperties ??= childOf(additionalProperties)
      else if (additionalProperties === false) schema.additionalProperties ??= false
      if (properties || Array.isArray(required)) schema.properties ??= this.#fieldsOf(schema, parts, child)
    }
    const branches = this.#branchesOf(parts)
    if (branches) schema.anyOf = branches.map(child)
    return size
  }

  /** The fields that a request may have, which leaves out those that are `readOnly`. Sets `required` too. */
  #fieldsOf(schema: JsonSchema, parts: Data[], child: (parts: Parts) => JsonSchema): Data {
    const declared = new Map<string, unknown[]>()
    const required = new Set<unknown>()
    for (const part of parts) {
      for (const name of listOf(part.required)) if (typeof name === 'string') required.add(name)
      for (const [name, field] of Object.entries(objectOf(part.properties))) {
        declared.set(name, [...(declared.get(name) ?? []), field])
      }
    }
    const fields: [string, JsonSchema][] = []
    for (const [name, given] of declared) {
      const found = this.#partsOf(given)
      if (found.schemas.some(({ readOnly }) => readOnly === true)) required.delete(name)
      else fields.push([name, child(found)])
    }
    if (required.size > 0 && !this.#isMergePatch) schema.required = [...required]
    return Object.fromEntries(fields)
  }

  /**
   * The branches of a union. `oneOf` counts as `anyOf`, because the branches of real documents overlap. A subtype
   * that includes its parent does not inherit the parent's list of subtypes.
   */
  #branchesOf(parts: Data[]): Parts[] | undefined {
    for (const { oneOf, anyOf } of parts.toReversed()) {
      const given = oneOf ?? anyOf
      if (!Array.isArray(given) || given.length === 0) continue
      const branches = given.map((branch) => this.#partsOf([branch]))
      const isInherited = branches.some(({ schemas }) => schemas.length > 0 && schemas.every((s) => parts.includes(s)))
      if (!isInherited) return branches
    }
    return undefined
  }

  #partsOf(given: unknown[]): Parts {
    const schemas: Data[] = []
    const seen = new Set<Data>()
    let ref: string | undefined
    // A stack of its own, since references and `allOf` may form a chain of any length. A part follows what it includes.
    const steps = given.map((part) => ({ part, isOpened: false })).reverse()
    for (let step = steps.pop(); step; step = steps.pop()) {
      const { part, isOpened } = step
      if (isOpened) schemas.push(part as Data)
      if (!isObject(part) || seen.has(part)) continue
      seen.add(part)
      const { $ref, allOf } = part
      if (typeof $ref !== 'string' || Object.keys(part).length > 1) steps.push({ part, isOpened: true })
      if (Array.isArray(allOf)) for (const member of allOf.toReversed()) steps.push({ part: member, isOpened: false })
      if (typeof $ref !== 'string') continue
      ref ??= $ref
      steps.push({ part: this.#references.target($ref), isOpened: false })
    }
    return { schemas, ref }
  }

  #idOf(part: Data): number {
    if (!this.#ids.has(part)) this.#ids.set(part, this.#ids.size)
    return this.#ids.get(part) as number
  }
}

import { facetsOf, type JsonSchema, listedValues, listOf } from './json-schema.ts'
import { objectRoot } from './object-root.ts'

/** A top-level field of an object schema, as a prompt's argument list and completion need it. */
export interface Field {
  name: string
  title?: string
  description?: string
  required: boolean
  /** Its enum, literal and boolean values, as they are typed. */
  options?: string[]
}

/** The top-level fields of an object schema, in the order declared. */
export function fieldsOf(json: JsonSchema): Field[] {
  const object = objectRoot(json, json)
  const required = new Set(listOf(object?.required))
  return Object.entries(object?.properties ?? {}).map(([name, node]) => {
    const field: Field = { name, required: required.has(name) }
    // A literal among alternatives is titled for itself, not for the field.
    const facets = facetsOf(node, json).filter((facet) => facet === node || !('const' in facet))
    for (const keyword of ['title', 'description'] as const) {
      const text = facets.find((facet) => keyword in facet)?.[keyword]
      if (typeof text === 'string') field[keyword] = text
    }
    const options = listedValues(node, json).map(String)
    if (options.length) field.options = [...new Set(options)]
    return field
  })
}

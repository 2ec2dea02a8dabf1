import { facetsOf, type JsonSchema, listedValues, listOf, partSchemas, takesText, valueAt } from './json-schema.ts'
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

/** A field at any depth, as completion needs it. For a list, `options` and `takesText` are those of its members. */
export interface NestedField extends Pick<Field, 'name' | 'options'> {
  path: string[]
  takesText: boolean
}

const DEEPEST_FIELD = 16

/** The declared field that a name such as `lines.sku` leads to. Lists on the way are passed through, with no index. */
export function fieldAt(json: JsonSchema, name: string): NestedField | undefined {
  const declaredIn = (nodes: unknown[], key: string): unknown[] =>
    nodes.map((node) => valueAt(node, ['properties', key])).filter((node) => node !== undefined)
  const top = facetsOf(json, json)
  const path = declaredIn(top, name).length > 0 ? [name] : name.split('.', DEEPEST_FIELD + 1)
  if (path.length > DEEPEST_FIELD) return undefined

  let facets: JsonSchema[] = top
  let nodes: unknown[] = []
  for (const key of path) {
    const found = new Set(declaredIn(facets, key))
    if (found.size === 0) return undefined
    for (const node of found) {
      for (const facet of facetsOf(node, json)) for (const member of partSchemas(facet, 0)) found.add(member)
    }
    nodes = [...found]
    facets = nodes.flatMap((node) => facetsOf(node, json))
  }
  const options = [...new Set(nodes.flatMap((node) => listedValues(node, json)).map(String))]
  return { name, path, takesText: nodes.some((node) => takesText(node, json)), ...(options.length > 0 && { options }) }
}

// The parts of a plain JSON Schema that an `$id` names, and the references to them.
import { canonical } from '../protocol/json.ts'
import { eachChild, type JsonSchema, mistake, type Path, resolveRef } from './json-schema.ts'

const ANONYMOUS = 'schema://anonymous/'

/**
 * The root and each subschema that has an `$id`, by absolute URI. The validator takes one object for each URI, so an
 * equal repeat is replaced in `root` by the first, and any other throws.
 */
export function linkResources(root: JsonSchema, where: string): Map<string, JsonSchema> {
  const named = new Map([[ANONYMOUS, root]])

  function link(node: JsonSchema, path: Path, base: string): JsonSchema {
    // The validator reads draft-04's `id` in every dialect.
    const id = node.$id || node.id
    let inner = base
    if (id) {
      const refuse = (fault: string): never => {
        throw mistake(where, path, `has the \`$id\` ${JSON.stringify(id)}, ${fault}`)
      }
      inner = absolute(String(id), base) ?? refuse('which does not resolve to a URI. Write it as an absolute one.')
      const first = named.get(inner) ?? node
      if (first !== node) {
        return canonical(first) === canonical(node) ? first : refuse('as does a different schema. Give each its own.')
      }
      named.set(inner, node)
    }
    eachChild(node, path, (child, below, holder, key) => {
      holder[key] = link(child, below, inner)
    })
    return node
  }

  link(root, [], ANONYMOUS)
  return new Map([...named].filter(([uri]) => !uri.includes('#')))
}

/** Whether `ref` leads to a schema from within any of `resources`. */
export function isResolved(ref: string, resources: Map<string, JsonSchema>): boolean {
  const [address = '', fragment = ''] = ref.split('#')
  return [...resources.keys()].some((base) => {
    const resource = resources.get(address ? (absolute(address, base) ?? address) : base)
    return resource !== undefined && resolveRef(`#${fragment}`, resource) !== undefined
  })
}

function absolute(address: string, base: string): string | undefined {
  return URL.canParse(address, base) ? new URL(address, base).href.replace(/#$/, '') : undefined
}

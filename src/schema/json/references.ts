// The parts of a plain JSON Schema that an `$id` or an anchor names, and the references to them.
import { canonical, writeJson } from '../../protocol/json.ts'
import { eachChild, type JsonSchema, mistake, type Path, pointerKeys, valueAt } from '../json-schema.ts'
import { type Dialect, dialectOf } from './dialects.ts'

const ANONYMOUS = 'schema://anonymous/'
/** A base is parsed again for each reference under it, so its length is limited. */
const LONGEST_URI = 2000

/** A schema, with the URI that its own references are relative to. */
export interface Target {
  readonly schema: unknown
  readonly base: string
}

export interface References {
  readonly root: Target
  readonly dialect: Dialect
  /** Whether the schema has a reference whose target depends on the way that led to it. */
  readonly isDynamic: boolean
  /** The base URI of a schema that has an `$id` or lies below one. */
  baseOf(schema: unknown): string | undefined
  resolve(ref: unknown, base: string): Target | undefined
}

/**
 * Indexes a schema. Throws for an unknown dialect, for a `$ref` that leads nowhere, and for an `$id` that is no URI or
 * that different schemas share. `where` names the schema in those errors.
 */
export function referencesOf(root: JsonSchema, where: string): References {
  const dialect = dialectOf(root)
  if (!dialect) {
    const fix = 'Use 2020-12, 2019-09, draft-07, draft-06 or draft-04, or leave `$schema` out.'
    throw mistake(where, [], `declares the unsupported dialect ${writeJson(root.$schema)}. ${fix}`)
  }
  const named = new Map<string, JsonSchema>([[ANONYMOUS, root]])
  const bases = new Map<unknown, string>()
  const refs: { ref: unknown; base: string; path: Path }[] = []
  let isDynamic = false

  const identify = (node: JsonSchema, id: string, path: Path, outer: string): string => {
    const refuse = (fault: string): never => {
      throw mistake(where, path, `has the \`$id\` ${writeJson(id)}, ${fault}`)
    }
    const uri = absolute(id, outer) ?? refuse('which does not resolve to a URI. Write it as an absolute one.')
    const first = named.get(uri) ?? node
    if (first !== node && canonical(first) !== canonical(node)) refuse('as does a different schema. Give each its own.')
    named.set(uri, first)
    return uri.split('#')[0] as string
  }

  const index = (node: JsonSchema, path: Path, outer: string): void => {
    const id = node.$ref !== undefined && dialect.ignoresSiblingsOfRef ? undefined : node[dialect.idKeyword]
    const base = typeof id === 'string' && id !== '' ? identify(node, id, path, outer) : outer
    if (base !== ANONYMOUS) bases.set(node, base)
    if (node.$anchor !== undefined) named.set(`${base}#${node.$anchor}`, node)
    if (node.$dynamicAnchor !== undefined) named.set(`${base}#${node.$dynamicAnchor}`, node)
    if (node.$ref !== undefined) refs.push({ ref: node.$ref, base, path })
    isDynamic ||= node.$dynamicRef !== undefined || node.$recursiveRef !== undefined
    eachChild(node, path, (child, below) => index(child, below, base))
  }

  const resolve = (ref: unknown, from: string): Target | undefined => {
    const [address, fragment = ''] = String(ref).split('#')
    const base = address ? (absolute(address, from) ?? address) : from
    const isPointer = fragment === '' || fragment.startsWith('/')
    const schema = isPointer ? valueAt(named.get(base), pointerKeys(fragment)) : named.get(`${base}#${fragment}`)
    return schema === undefined ? undefined : { schema, base }
  }

  index(root, [], ANONYMOUS)
  const broken = refs.find(({ ref, base }) => !resolve(ref, base))
  if (broken) {
    const fix = 'Nothing is fetched: put the definition under `$defs` and refer to "#/$defs/NAME".'
    throw mistake(where, broken.path, `refers to ${writeJson(broken.ref)}, which is not in the schema. ${fix}`)
  }
  return { root: { schema: root, base: ANONYMOUS }, dialect, isDynamic, baseOf: (node) => bases.get(node), resolve }
}

function absolute(address: string, base: string): string | undefined {
  const isUri = address.length + base.length <= LONGEST_URI && URL.canParse(address, base)
  return isUri ? new URL(address, base).href.replace(/#$/, '') : undefined
}

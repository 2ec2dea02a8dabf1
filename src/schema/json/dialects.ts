// How the drafts of JSON Schema differ, where that matters here.
import type { JsonSchema } from '../json-schema.ts'

export interface Dialect {
  readonly idKeyword: '$id' | 'id'
  readonly ignoresSiblingsOfRef: boolean
}

const CURRENT: Dialect = { idKeyword: '$id', ignoresSiblingsOfRef: false }
const DIALECTS = new Map<string | undefined, Dialect>([
  ['draft/2020-12', CURRENT],
  ['draft/2019-09', CURRENT],
  ['draft-07', { idKeyword: '$id', ignoresSiblingsOfRef: true }],
  ['draft-06', { idKeyword: '$id', ignoresSiblingsOfRef: true }],
  ['draft-04', { idKeyword: 'id', ignoresSiblingsOfRef: true }],
])

/** The dialect that a schema declares, 2020-12 if it declares none, or `undefined` for one that we do not know. */
export function dialectOf({ $schema }: JsonSchema): Dialect | undefined {
  if ($schema === undefined) return CURRENT
  return DIALECTS.get(/^https?:\/\/json-schema\.org\/(.+)\/schema#?$/.exec(String($schema))?.[1])
}

const BOUNDS = [
  ['minimum', 'exclusiveMinimum'],
  ['maximum', 'exclusiveMaximum'],
] as const

/** Rewrites `exclusiveMinimum: true`, as draft-04 and OpenAPI 3.0 have it, into a number. Gives `node` if it has none. */
export function modernized(node: JsonSchema): JsonSchema {
  let result = node
  for (const [inclusive, exclusive] of BOUNDS) {
    if (typeof node[exclusive] !== 'boolean') continue
    const { [inclusive]: limit, [exclusive]: isExclusive, ...rest } = result
    result = limit === undefined ? rest : { ...rest, [isExclusive ? exclusive : inclusive]: limit }
  }
  return result
}

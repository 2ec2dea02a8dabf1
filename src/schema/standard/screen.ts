// A schema library builds an issue of about 700 bytes for every bad value, so one message of two-byte mistakes could
// fill the heap. The plain validator stops after a few.
import { andThen } from '../../runtime/awaitable.ts'
import { referencesOf } from '../json/references.ts'
import { ADVISORY, plainValidator } from '../json/validator.ts'
import { type JsonSchema, mapChildren } from '../json-schema.ts'
import type { Validate } from '../problem.ts'

/** An input with more values than this is screened. */
export const MANY_VALUES = 200_000

/** Lets a value reach the library's `check` only if it fits the library's own JSON Schema. */
export function screened(check: Validate, json: JsonSchema, where: string): Validate {
  let screen: Validate | undefined
  return (value) => {
    screen ??= plainValidator(referencesOf(withoutIds(json), where), ADVISORY)
    return andThen(screen(value), (verdict) => (verdict.issues ? verdict : check(value)))
  }
}

/** An inlined schema repeats its id, which no reference needs. */
function withoutIds({ $id, ...node }: JsonSchema): JsonSchema {
  return mapChildren(node, withoutIds)
}

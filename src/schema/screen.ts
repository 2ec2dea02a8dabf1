// A schema library builds an issue of about 700 bytes for every bad value, so one message of two-byte mistakes could
// fill the heap. The plain validator stops at the first.
import { type Awaitable, andThen } from '../runtime/awaitable.ts'
import { eachSchema, type JsonSchema } from './json-schema.ts'
import { plainValidator } from './plain-validator.ts'
import type { Verdict } from './problem.ts'

type Check = (value: unknown) => Awaitable<Verdict>

const MANY_VALUES = 200_000

/** Lets a very large input reach the library's `check` only if it fits the schema that clients were shown. */
export function screened(check: Check, json: JsonSchema): Check {
  let screen: Check | undefined
  return (value) => {
    if (left(value, MANY_VALUES) >= 0) return check(value)
    screen ??= plainValidator(forScreening(json))
    return andThen(screen(value), (verdict) => (verdict.issues ? verdict : check(value)))
  }
}

/** What is left of `budget` after counting the values in `value`. The count stops once it is spent. */
function left(value: unknown, budget: number): number {
  if (typeof value !== 'object' || value === null) return budget - 1
  let rest = budget - 1
  if (Array.isArray(value)) for (let at = 0; at < value.length && rest >= 0; at++) rest = left(value[at], rest)
  else for (const key in value) if (rest >= 0) rest = left((value as Record<string, unknown>)[key], rest)
  return rest
}

/** Validators disagree on formats, so those are left to the library. An inlined schema repeats its id, which none needs. */
function forScreening(json: JsonSchema): JsonSchema {
  const copy = structuredClone(json)
  eachSchema(copy, (node) => {
    for (const keyword of ['format', '$id', 'id']) delete node[keyword]
  })
  return copy
}

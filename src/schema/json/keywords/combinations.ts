// The keywords that apply other schemas to the same value.
import { isObject } from '../../../protocol/messages.ts'
import type { JsonSchema } from '../../json-schema.ts'
import {
  type Check,
  type Compile,
  type Evaluated,
  type Fault,
  type Faults,
  fault,
  isEnough,
  type Keyword,
  type Run,
  together,
  tryBranch,
  withPart,
} from '../check.ts'
import { keysOf } from './objects.ts'
import { noneOf } from './values.ts'

/** The first fault of each branch that fails. With `stopsAtMatch`, the branches after one that passes are not tried. */
function failuresOf(branches: Check[], value: unknown, run: Run, evaluated: Evaluated, stopsAtMatch: boolean): Fault[] {
  const failures: Fault[] = []
  for (const branch of branches) {
    const faults = tryBranch(branch, value, run, evaluated)
    if (faults) failures.push(faults[0] as Fault)
    else if (stopsAtMatch) break
  }
  return failures
}

const anyOf: Keyword = (schema, compile) => {
  if (!Array.isArray(schema.anyOf)) return undefined
  const branches = schema.anyOf.map(compile)
  return (value, run, evaluated) => {
    // Every branch that passes has a say in what counts as evaluated.
    const failures = failuresOf(branches, value, run, evaluated, !evaluated)
    return failures.length < branches.length ? undefined : closest(failures)
  }
}

const oneOf: Keyword = (schema, compile) => {
  if (!Array.isArray(schema.oneOf)) return undefined
  const branches = schema.oneOf.map(compile)
  return (value, run, evaluated) => {
    const failures = failuresOf(branches, value, run, evaluated, false)
    const matches = branches.length - failures.length
    if (matches === 0) return closest(failures)
    // A format may be all that tells the alternatives apart.
    if (matches === 1 || run.hasIgnoredFormat) return undefined
    return fault(`fits ${matches} alternatives, and must fit only one`)
  }
}

/** Why no branch fits: the fault of the branch that the value seems meant for, or else the types or tags on offer. */
function closest(failures: Fault[]): Faults {
  const isWrongBranch = ({ expected, path }: Fault): boolean => expected !== undefined && path.length <= 1
  const deepest = (faults: Fault[]): Fault => faults.reduce((a, b) => (b.path.length > a.path.length ? b : a))
  if (failures.length === 0) return fault('not allowed')
  const meant = failures.filter((one) => !isWrongBranch(one))
  if (meant.length > 0) return [deepest(meant)]

  // Each wrong branch fails at its tag. A branch that fails at another field has got further.
  const counts = new Map<unknown, number>()
  for (const { path } of failures) counts.set(path[0], (counts.get(path[0]) ?? 0) + 1)
  const { path } = failures.find((one) => one.path.length === 1 && counts.get(one.path[0]) === 1) ?? deepest(failures)
  const alike = failures.filter((one) => one.path[0] === path[0])
  if (alike.length === 1) return alike
  return noneOf([...new Set(alike.flatMap((one) => one.expected ?? []))]).map((one) => ({ ...one, path }))
}

const not: Keyword = (schema, compile) => {
  if (schema.not === undefined) return undefined
  const check = compile(schema.not)
  return (value, run) => (tryBranch(check, value, run) ? undefined : fault('not allowed'))
}

const conditional: Keyword = (schema, compile) => {
  if (schema.if === undefined) return undefined
  const [condition, then, otherwise] = [compile(schema.if), compile(schema.then ?? true), compile(schema.else ?? true)]
  return (value, run, evaluated) =>
    (tryBranch(condition, value, run, evaluated) ? otherwise : then)(value, run, evaluated)
}

export const COMBINING_KEYWORDS: Keyword[] = [
  ({ allOf }, compile) => (Array.isArray(allOf) ? together(allOf.map(compile)) : undefined),
  anyOf,
  oneOf,
  not,
  conditional,
]

/** Adds `unevaluatedProperties` and `unevaluatedItems` to the check for all the other keywords of `schema`. */
export function withUnevaluated(others: Check, schema: JsonSchema, compile: Compile): Check {
  const [forFields, forItems] = [schema.unevaluatedProperties, schema.unevaluatedItems].map((rest) =>
    rest === undefined ? undefined : compile(rest),
  )
  if (!forFields && !forItems) return others
  return (value, run, evaluated) => {
    const rest = Array.isArray(value) ? forItems : isObject(value) ? forFields : undefined
    if (!rest) return others(value, run, evaluated)
    const covered: Evaluated = new Set()
    let faults = others(value, run, covered)
    if (faults) return faults
    for (const key of Array.isArray(value) ? value.keys() : keysOf(value as object, run)) {
      evaluated?.add(key)
      const found = covered.has(key) ? undefined : rest((value as Record<string, unknown>)[key], run)
      if (found) faults = withPart(faults, key, found)
      if (isEnough(faults, run)) break
    }
    return faults
  }
}

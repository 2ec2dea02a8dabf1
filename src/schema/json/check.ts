// What the keywords of a schema are compiled into.
import type { JsonSchema, Path } from '../json-schema.ts'
import type { Budget } from './budget.ts'

export interface Fault {
  readonly path: Path
  readonly message: string
  /** The types or the listed values that the schema wanted, if the value is none of them. */
  readonly expected?: readonly string[]
}

/** The state of one validation. */
export interface Run {
  readonly budget: Budget
  /** Whether `format` is only an annotation. */
  readonly ignoresFormats: boolean
  hasIgnoredFormat: boolean
  /** How many faults to look for before giving up on a value. */
  wanted: number
  /** The costly verdicts so far, by check and value. */
  verdicts: Map<Check, Map<unknown, Faults>> | undefined
  /** The URIs of the schema resources that have been entered, outermost first. Kept only for dynamic references. */
  readonly scope: string[]
}

/** `undefined` for a valid value. A list is never empty, and is never changed once it has been returned. */
export type Faults = readonly Fault[] | undefined

/** The fields or items that some keyword has covered, which `unevaluatedProperties` and `unevaluatedItems` pass over. */
export type Evaluated = Set<string | number> | undefined

export type Check<Value = unknown> = (value: Value, run: Run, evaluated?: Evaluated) => Faults

/** Gives the check for a subschema. */
export type Compile = (schema: unknown) => Check

/** Compiles one keyword, or a few that belong together. Gives nothing if the schema does not use them. */
export type Keyword<Value = unknown> = (schema: JsonSchema, compile: Compile) => Check<Value> | undefined

export function fault(message: string): Faults {
  return [{ path: [], message }]
}

/** A check with one fixed message. */
export function rule<Value>(holds: (value: Value, run: Run) => boolean, message: string): Check<Value> {
  const faults = fault(message)
  return (value, run) => (holds(value, run) ? undefined : faults)
}

/** Adds the faults of the field or item `key` to those that its parent has so far. */
export function withPart(faults: Faults, key: string | number, found: readonly Fault[]): readonly Fault[] {
  return [...(faults ?? []), ...found.map((one) => ({ ...one, path: [key, ...one.path] }))]
}

export function isEnough(faults: Faults, run: Run): boolean {
  return faults !== undefined && faults.length >= run.wanted
}

/** Runs the checks in order, and stops at the first that fails. */
export function inTurn<Value>(checks: Check<Value>[]): Check<Value> {
  if (checks.length === 1) return checks[0] as Check<Value>
  return (value, run, evaluated) => {
    for (const check of checks) {
      const faults = check(value, run, evaluated)
      if (faults) return faults
    }
    return undefined
  }
}

/** Runs all the checks, until they have found as many faults as are wanted. */
export function together<Value>(checks: Check<Value>[]): Check<Value> {
  if (checks.length === 1) return checks[0] as Check<Value>
  return (value, run, evaluated) => {
    let faults: Faults
    for (const check of checks) {
      const found = check(value, run, evaluated)
      if (found) faults = faults ? [...faults, ...found] : found
      if (isEnough(faults, run)) break
    }
    return faults
  }
}

/** Tries a check that is allowed to fail. It stops at its first fault, and what it covered counts only if it passes. */
export function tryBranch(check: Check, value: unknown, run: Run, evaluated?: Evaluated): Faults {
  const { wanted } = run
  const covered: Evaluated = evaluated && new Set()
  run.wanted = 1
  const faults = check(value, run, covered)
  run.wanted = wanted
  if (covered && !faults) for (const key of covered) evaluated?.add(key)
  return faults
}

/** A keyword's value if it is a number. Schemas that were read with `readJson` hold large ones as `bigint`. */
export function numberOf(value: unknown): number | bigint | undefined {
  return typeof value === 'number' || typeof value === 'bigint' ? value : undefined
}

/** Checks `minLength` and `maxLength`, or another such pair of keywords. */
export function sizeRule<Value>(
  minimum: unknown,
  maximum: unknown,
  unit: string,
  sizeOf: (value: Value, run: Run) => number,
): Check<Value> | undefined {
  const [least, most] = [numberOf(minimum), numberOf(maximum)]
  if (least === undefined && most === undefined) return undefined
  const counted = (count: unknown): string => `${count} ${unit}${count === 1 ? '' : 's'}`
  return (value, run) => {
    const size = sizeOf(value, run)
    if (most !== undefined && size > most) return fault(`must have at most ${counted(most)}`)
    return least !== undefined && size < least ? fault(`must have at least ${counted(least)}`) : undefined
  }
}

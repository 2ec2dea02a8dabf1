import { isObject } from '../../../protocol/messages.ts'
import type { Fields } from '../../../protocol/types.ts'
import { entriesOf, listOf } from '../../json-schema.ts'
import { type Check, type Faults, isEnough, type Keyword, type Run, sizeRule, together, withPart } from '../check.ts'
import { compilePattern } from '../pattern/pattern.ts'

const REQUIRED = [{ path: [], message: 'required' }]
const STEPS_PER_KEY = 4

export function keysOf(object: object, { budget }: Run): string[] {
  const keys = Object.keys(object)
  budget.spend(keys.length * STEPS_PER_KEY)
  return keys
}

/** YAML makes a number of a name such as `200`. A `null`, a list or an object names no field. */
function requiring(listed: readonly unknown[]): Check<Fields> {
  const names = listed.filter((name) => typeof name !== 'object').map(String)
  return (object, run) => {
    run.budget.spend(names.length)
    let faults: Faults
    for (const name of names) {
      if (!Object.hasOwn(object, name)) faults = withPart(faults, name, REQUIRED)
      if (isEnough(faults, run)) break
    }
    return faults
  }
}

/** Checks the declared fields that are tags, such as a union's `type`, or those that are not. */
function properties(which: 'tags' | 'others'): Keyword<Fields> {
  const isTag = (field: unknown): boolean => isObject(field) && ('const' in field || 'enum' in field)
  return (schema, compile) => {
    const fields = entriesOf(schema.properties)
      .filter(([, field]) => isTag(field) === (which === 'tags'))
      .map(([name, field]) => ({ name, check: compile(field) }))
    if (fields.length === 0) return undefined
    return (object, run, evaluated) => {
      run.budget.spend(fields.length)
      let faults: Faults
      for (const { name, check } of fields) {
        if (!Object.hasOwn(object, name)) continue
        evaluated?.add(name)
        const found = check(object[name], run)
        if (found) faults = withPart(faults, name, found)
        if (isEnough(faults, run)) break
      }
      return faults
    }
  }
}

const otherProperties: Keyword<Fields> = (schema, compile) => {
  const patterns = entriesOf(schema.patternProperties).map(([source, field]) => ({
    matches: compilePattern(source),
    check: compile(field),
  }))
  if (patterns.length === 0 && schema.additionalProperties === undefined) return undefined
  const additional = schema.additionalProperties === undefined ? undefined : compile(schema.additionalProperties)
  const declared = new Set(entriesOf(schema.properties).map(([name]) => name))
  return (object, run, evaluated) => {
    let faults: Faults
    const apply = (check: Check, key: string): void => {
      evaluated?.add(key)
      const found = check(object[key], run)
      if (found) faults = withPart(faults, key, found)
    }
    for (const key of keysOf(object, run)) {
      let isCovered = declared.has(key)
      for (const { matches, check } of patterns) {
        if (isEnough(faults, run) || !matches(key, run.budget)) continue
        isCovered = true
        apply(check, key)
      }
      if (isEnough(faults, run)) break
      if (additional && !isCovered) apply(additional, key)
    }
    return faults
  }
}

const propertyNames: Keyword<Fields> = (schema, compile) => {
  if (schema.propertyNames === undefined) return undefined
  const check = compile(schema.propertyNames)
  return (object, run) => {
    for (const key of keysOf(object, run)) {
      const [first] = check(key, run) ?? []
      if (first) return [{ path: [key], message: `is not a valid name (${first.message})` }]
    }
    return undefined
  }
}

/** `dependencies` is the older keyword for both `dependentRequired` and `dependentSchemas`. */
const dependents: Keyword<Fields> = (schema, compile) => {
  const checks = [schema.dependentRequired, schema.dependentSchemas, schema.dependencies]
    .flatMap(entriesOf)
    .map(([name, needed]): Check<Fields> => {
      const check = Array.isArray(needed) ? requiring(needed) : compile(needed)
      return (object, run, evaluated) => {
        run.budget.spend(1)
        return Object.hasOwn(object, name) ? check(object, run, evaluated) : undefined
      }
    })
  return checks.length ? together(checks) : undefined
}

/** Tags come first, so that the wrong branch of a union fails at once, and for a reason that shows it to be the wrong one. */
const FIELD_KEYWORDS: Keyword<Fields>[] = [
  properties('tags'),
  ({ required }) => (listOf(required).length ? requiring(listOf(required)) : undefined),
  properties('others'),
  otherProperties,
  propertyNames,
  dependents,
]

export const OBJECT_KEYWORDS: Keyword<Fields>[] = [
  ({ minProperties, maxProperties }) =>
    sizeRule(minProperties, maxProperties, 'field', (object, run) => keysOf(object, run).length),
  (schema, compile) => together(FIELD_KEYWORDS.flatMap((keyword) => keyword(schema, compile) ?? [])),
]

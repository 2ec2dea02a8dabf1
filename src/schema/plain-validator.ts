import type { OutputUnit, Validator } from '@cfworker/json-schema'
import { isObject } from '../protocol/messages.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { type JsonSchema, pointerKeys, valueAt } from './json-schema.ts'
import { draftOf } from './plain.ts'
import { type Issue, MOST_ISSUES, type Verdict } from './problem.ts'
import { arrayScanner, withoutUniqueItems } from './unique-items.ts'

let library: typeof import('@cfworker/json-schema') | undefined
let loading: Promise<unknown> | undefined

function load(): Promise<unknown> {
  loading ??= import('@cfworker/json-schema').then((loaded) => {
    library = loaded
  })
  return loading
}

/** Checks values against plain JSON Schema. The validator loads at the first check, and is synchronous after. */
export function plainValidator(json: JsonSchema): (value: unknown) => Awaitable<Verdict> {
  const scan = arrayScanner(json)
  const validators: { few?: Validator; distinct?: Validator } = {}

  return function check(value: unknown): Awaitable<Verdict> {
    if (!library) return load().then(() => check(value))
    const arrays = scan?.(value) ?? 'few'
    if (typeof arrays !== 'string') return { issues: [{ path: arrays, message: 'must not repeat an item' }] }
    // The library writes its own notes into the schema that it is given, so it gets a copy.
    validators[arrays] ??= new library.Validator(
      arrays === 'few' ? structuredClone(json) : withoutUniqueItems(json),
      draftOf(json),
    )
    const validator = validators[arrays]
    try {
      if (travelsUnchanged(value) && validator.validate(value).valid) return { value }
    } catch {
      // It throws on `undefined`, which JSON leaves out: the second look below decides.
    }
    return secondLook(validator, value)
  }
}

/** `NaN` and a `Date` would pass as a number and an object, and then go out as `null` and text. */
function travelsUnchanged(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'number' || Number.isFinite(value)
  if (typeof (value as JsonSchema).toJSON === 'function') return false
  return (Array.isArray(value) ? value : Object.values(value)).every(travelsUnchanged)
}

/** Judges the value as JSON will carry it, with dates as text and no `undefined`. */
function secondLook(validator: Validator, original: unknown): Verdict {
  try {
    const value = JSON.parse(JSON.stringify(original) ?? 'null')
    const issues = issuesOf(validator, value)
    return issues.length ? { issues } : { value }
  } catch (error) {
    return { issues: [{ message: `cannot be checked as JSON (${(error as Error).message})` }] }
  }
}

/** The library stops at the first bad field, which bounds its work. Setting that field aside uncovers the next. */
function issuesOf(validator: Validator, value: unknown): Issue[] {
  const issues = causes(validator.validate(value).errors, value)
  if (!isObject(value)) return issues
  const rest = { ...value }
  for (let found = issues; issues.length < MOST_ISSUES; issues.push(...found)) {
    const fields = found.map((issue) => issue.path?.[0] as string).filter((name) => Object.hasOwn(rest, name))
    if (fields.length === 0) break
    for (const name of fields) delete rest[name]
    found = causes(validator.validate(rest).errors, rest).filter(({ path }) => Object.hasOwn(rest, String(path?.[0])))
  }
  return issues
}

/** Keywords whose errors only introduce those of their subschemas. */
const INTRODUCES = /^(\$.*[rR]ef|allOf|anyOf|if|dependentSchemas|.*(Items|Properties)|items|properties)$/

function causes(errors: OutputUnit[], value: unknown): Issue[] {
  const isCause = ({ keyword, error }: OutputUnit): boolean =>
    /^(min|max|unique)/.test(keyword) || !(INTRODUCES.test(keyword) || error.endsWith('(0 matches).'))
  const named = errors.filter(isCause)
  return (named.length ? named : errors).slice(0, 100).map(({ keyword, error, instanceLocation }) => {
    const path: (string | number)[] = []
    for (const key of pointerKeys(instanceLocation)) path.push(Array.isArray(valueAt(value, path)) ? Number(key) : key)
    if (keyword === 'required') return { path: [...path, error.slice(error.indexOf('"') + 1, -2)], message: 'required' }
    if (keyword === 'false') return { path, message: 'not allowed' }
    return {
      path,
      message: error.replace(/^Instance type (".*?") is invalid\. Expected (.*)\.$/, 'expected $2, got $1'),
    }
  })
}

import { parseJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import {
  admits,
  eachSchema,
  entriesOf,
  facetsOf,
  type JsonSchema,
  type Path,
  PREPROCESSED,
  partSchemas,
  pathText,
  schemasAt,
  takesText,
} from '../json-schema.ts'
import { type ObjectSchema, objectBranches } from '../object-root.ts'
import { type Issue, pathOf } from '../problem.ts'

/** Text inside a message escapes the check on the message's own nesting, so it gets one here. */
const DEEPEST = 128
/** Each member of a list is looked up and parsed by itself, so a flood of them is left to fail. */
const MOST_MEMBERS = 1000

/**
 * Prompt arguments are always text, and some hosts send a tool's numbers and arrays as text too. Gives a copy of `value`
 * with such fields parsed, or `undefined` if there are none. With `only`, only the fields that it names are touched.
 * Text that `json` has room for stays, unless its path is among those `refused`.
 */
function parseTextFields(
  value: JsonSchema,
  json: JsonSchema,
  only?: Set<string>,
  refused?: Set<string>,
): JsonSchema | undefined {
  let copy: JsonSchema | undefined
  for (const name of only ?? Object.keys(value)) {
    if (!Object.hasOwn(value, name)) continue
    const given = value[name]
    const isDeclared = Object.hasOwn(Object(json.properties), name)
    let parsed = given
    if (typeof given === 'string') parsed = fitted(given, [name], json, refused)
    else if (isDeclared && Array.isArray(given)) parsed = parseMembers(given, name, json, refused)
    // One field that is past saving fails the whole value, so a flood of them is not parsed one by one.
    if (parsed === undefined && !isDeclared) break
    if (parsed === undefined || parsed === given) continue
    copy ??= { ...value }
    copy[name] = parsed
  }
  return copy
}

/** A template's exploded variable is a list of texts. Gives `list` itself if none of them is parsed. */
function parseMembers(list: unknown[], name: string, json: JsonSchema, refused?: Set<string>): unknown[] {
  if (list.length > MOST_MEMBERS) return list
  const members = list.map((given, index) => {
    const parsed = fitted(given, [name, index], json, refused)
    return parsed === undefined ? given : parsed
  })
  return members.every((member, index) => member === list[index]) ? list : members
}

/** What `json` has room for at `path`: `given`, or what it means as JSON text. `undefined` if neither. */
function fitted(given: unknown, path: Path, json: JsonSchema, refused?: Set<string>): unknown {
  const nodes = schemasAt(json, path)
  const fits = (candidate: unknown): boolean => nodes.some((node) => admits(node, candidate, json))
  const kept = nodes.length === 0 || fits(given) ? given : undefined
  if (typeof given !== 'string' || (kept !== undefined && !refused?.has(pathText(path)))) return kept
  const parsed = parse(given)
  return parsed !== undefined && typeof parsed !== 'string' && fits(parsed) ? parsed : kept
}

/**
 * Gives a function that parses the text in a value that has failed, for a second try. Where `declared` is a union, text
 * is read by the branches that the value can be meant for, since a field may be a number in one and text in another.
 */
export function failedTextParser(
  declared: JsonSchema,
  json: JsonSchema,
  isPlain: boolean,
): (issues: readonly Issue[], value: unknown) => JsonSchema | undefined {
  let branches: ObjectSchema[] | undefined
  return (issues, value) => {
    if (!isObject(value)) return undefined
    branches ??= objectBranches(declared)
    const paths = issues.map(pathOf)
    const failed = new Set(paths.map(([name]) => String(name)))
    const isWhole = paths.some((path) => path.length === 0)
    // A library may coerce a field that passed. A union at the root fails as a whole, and names no field.
    const only = isPlain || isWhole ? undefined : failed
    // The plain validator also reports what the wrong branches found.
    const refused = isPlain && branches.length > 0 ? undefined : new Set(paths.map(pathText))
    // If no field that failed can be parsed, the others need no look, however many they are.
    if (branches.length === 0 && !isWhole && !parseTextFields(value, json, failed, refused)) return undefined
    const meant = branches.filter((branch) => mayBeFor(branch, value))
    for (const shape of meant.length > 0 ? meant : [json]) {
      const parsed = parseTextFields(value, shape, only, refused)
      if (parsed) return parsed
    }
    return undefined
  }
}

function mayBeFor(branch: ObjectSchema, value: JsonSchema): boolean {
  return Object.keys(branch.properties).every((name) =>
    Object.hasOwn(value, name) ? fitted(value[name], [name], branch) !== undefined : !branch.required?.includes(name),
  )
}

/**
 * Gives a function that parses text in the fields that take no string at all. It runs before validation, because such a
 * field need not fail: a fallback would replace `"5"`, and a coercion would make `"false"` true.
 */
export function textParser(json: JsonSchema): (value: unknown) => unknown {
  const isPreprocessed = (node: unknown): boolean => {
    let isFound = false
    if (isObject(node))
      eachSchema(node, (part) => {
        isFound ||= PREPROCESSED in part
      })
    return isFound
  }
  const textless = entriesOf(PREPROCESSED in json ? {} : json.properties).filter(
    ([, node]) => !takesText(node, json) && !isPreprocessed(node),
  )
  const names = textless.map(([name]) => name)
  const lists = textless
    .filter(([, node]) => {
      const members = facetsOf(node, json).flatMap((facet) => partSchemas(facet, 0))
      return admits(node, [], json) && members.length > 0 && !members.some((member) => takesText(member, json))
    })
    .map(([name]) => name)
  const parseAll = (value: unknown): unknown =>
    (isObject(value) && parseTextFields(value, json, new Set(names))) || value
  return (value) => {
    for (const name of names) if (typeof (value as JsonSchema)[name] === 'string') return parseAll(value)
    // A list that came as text did so throughout, so its first member tells.
    for (const name of lists)
      if (typeof (value as Record<string, unknown[]>)[name]?.[0] === 'string') return parseAll(value)
    return value
  }
}

function parse(text: string): unknown {
  try {
    return parseJson(text, DEEPEST)
  } catch {
    return undefined
  }
}

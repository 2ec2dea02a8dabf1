import { parseJson } from '../protocol/json.ts'
import { admits, isObject, type JsonSchema, schemasAt } from './json-schema.ts'

/** Text inside a message escapes the check on the message's own nesting, so it gets one here. */
const DEEPEST = 128

/**
 * Prompt arguments are always text, and some hosts send a tool's numbers and arrays as text too. Gives a copy of `value`
 * with such fields parsed, or `undefined` if there are none. With `failed`, only the fields that it names are touched.
 */
export function parseTextFields(value: unknown, json: JsonSchema, failed?: Set<unknown>): JsonSchema | undefined {
  if (!isObject(value)) return undefined
  let copy: JsonSchema | undefined
  for (const [name, text] of Object.entries(value)) {
    if (typeof text !== 'string' || failed?.has(name) === false) continue
    const nodes = schemasAt(json, [name])
    const fits = (candidate: unknown): boolean => nodes.some((node) => admits(node, candidate, json))
    if (nodes.length === 0 || fits(text)) continue
    const parsed = parse(text)
    // One field that is past saving fails the whole value, so a flood of them is not parsed one by one.
    if (parsed === undefined && !Object.hasOwn(Object(json.properties), name)) break
    if (parsed === undefined || typeof parsed === 'string' || !fits(parsed)) continue
    copy ??= { ...value }
    copy[name] = parsed
  }
  return copy
}

function parse(text: string): unknown {
  try {
    return parseJson(text, DEEPEST)
  } catch {
    return undefined
  }
}

import { parseJson } from '../protocol/json.ts'
import { isObject } from '../protocol/messages.ts'
import { admits, entriesOf, type JsonSchema, listedValues, schemasAt } from './json-schema.ts'

/** Text inside a message escapes the check on the message's own nesting, so it gets one here. */
const DEEPEST = 128

/**
 * Prompt arguments are always text, and some hosts send a tool's numbers and arrays as text too. Gives a copy of `value`
 * with such fields parsed, or `undefined` if there are none. With `only`, only the fields that it names are touched.
 */
export function parseTextFields(value: unknown, json: JsonSchema, only?: Set<unknown>): JsonSchema | undefined {
  if (!isObject(value)) return undefined
  let copy: JsonSchema | undefined
  for (const [name, text] of Object.entries(value)) {
    if (typeof text !== 'string' || only?.has(name) === false) continue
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

/**
 * Gives a function that parses text in the fields that take no string at all. It runs before validation, because such a
 * field need not fail: a fallback would replace `"5"`, and a coercion would make `"false"` true.
 */
export function textParser(json: JsonSchema, exempt: Set<unknown> | undefined): (value: unknown) => unknown {
  const takesText = (node: unknown): boolean =>
    admits(node, '', json) || listedValues(node, json).some((listed) => typeof listed === 'string')
  const names = entriesOf(json.properties)
    .filter(([name, node]) => !exempt?.has(name) && !exempt?.has(undefined) && !takesText(node))
    .map(([name]) => name)
  return (value) => {
    for (const name of names) {
      if (typeof (value as JsonSchema)[name] === 'string') return parseTextFields(value, json, new Set(names)) ?? value
    }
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

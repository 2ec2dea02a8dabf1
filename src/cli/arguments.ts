// Arguments as they are typed: name=value, name:=JSON, a JSON object, @file or stdin.

import { readFile } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { ErrorCode, type ProtocolError, quote } from '../protocol/errors.ts'
import { parseJson, writeJson } from '../protocol/json.ts'
import { isObject } from '../protocol/messages.ts'
import { admits, facetsOf, type JsonSchema, listedValues, type Path, schemasAt } from '../schema/json-schema.ts'
import { usage } from './failure.ts'

const DEEPEST = 128

/** What the command line gives. Only a schema can tell what type `texts` stand for. */
export interface Given {
  values: Map<string, unknown>
  texts: Map<string, string[]>
}

/** Of two words for one name the later wins, but a repeated name=value is kept as a list. */
export async function readArguments(words: string[]): Promise<Given> {
  const given: Given = { values: new Map(), texts: new Map() }
  const set = (name: string, value: unknown): void => {
    given.texts.delete(name)
    given.values.set(name, value)
  }
  for (const word of words) {
    const [, name, isJson, text = ''] = /^([^\s{["'@=][^=]*?)(:)?=(.*)$/s.exec(word) ?? []
    if (name === undefined) for (const entry of Object.entries(await objectIn(word))) set(...entry)
    else if (isJson) set(name, parse(text, `The value of ${quote(name)}`))
    else given.texts.set(name, [...(given.texts.get(name) ?? []), text])
  }
  return given
}

async function objectIn(word: string): Promise<Record<string, unknown>> {
  const path = word === '-' ? word : /^@(.+)/s.exec(word)?.[1]
  if (path === undefined && !/^\s*[{[]/.test(word)) {
    throw usage(`Cannot read the argument ${quote(word)}. Write name=value, a JSON object, or @file.json.`)
  }
  const where = path === undefined ? 'The argument' : path === '-' ? 'Stdin' : `The file ${quote(path)}`
  const value = parse(path === undefined ? word : await textOf(path, where), where)
  if (isObject(value)) return value
  throw usage(`${where} must be a JSON object, such as {"name": "value"}.`)
}

async function textOf(path: string, where: string): Promise<string> {
  const bytes = await (path === '-' ? buffer(process.stdin) : readFile(path)).catch(({ code }) => {
    throw usage(`${where} cannot be read (${code}).`)
  })
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw usage(`${where} is not UTF-8 text. Save it as UTF-8.`)
  }
}

function parse(text: string, where: string): unknown {
  try {
    return parseJson(text, DEEPEST)
  } catch (error) {
    const { code, message } = error as ProtocolError
    if (code !== ErrorCode.ParseError) throw usage(`${where} is nested more than ${DEEPEST} levels deep.`)
    throw usage(where + message.replace('The message', '').replace('is not JSON', 'is not valid JSON'))
  }
}

/** The value that typed text stands for in the field `name` of `schema`. Text stays text wherever text is allowed. */
export function typedValue(texts: string[], name: string, schema: JsonSchema): unknown {
  const convert = (text: string, path: Path): unknown => {
    const nodes = schemasAt(schema, path)
    const fits = (value: unknown): boolean => nodes.some((node) => admits(node, value, schema))
    if (nodes.length === 0 || fits(text)) return text
    const word = text.trim()
    if (/^(true|yes|y|false|no|n)$/i.test(word) && fits(/^[ty]/i.test(word))) return /^[ty]/i.test(word)
    if (word === 'null' && fits(null)) return null
    if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(word) && fits(Number(word))) {
      return parse(asJsonNumber(word), `The value of ${quote(name)}`)
    }
    if (schemasAt(schema, [...path, 0]).some((node) => listedValues(node, schema).includes(text))) return [text]
    if (fits(word[0] === '[' ? [] : {}) && /^[{[]/.test(word)) return parse(word, `The value of ${quote(name)}`)
    if (path.length === 1 && fits([])) return [convert(text, [name, 0])]
    throw usage(`${quote(name)} takes ${expectation(nodes, schema)}, not ${quote(text)}.`)
  }
  if (texts.length === 1) return convert(texts[0] as string, [name])
  if (schemasAt(schema, [name]).some((node) => admits(node, [], schema))) {
    return texts.map((text, index) => convert(text, [name, index]))
  }
  throw usage(`${quote(name)} is given ${texts.length} times, but takes one value.`)
}

/** A number as people type it (+5, 007, .5 or 5.) in JSON's spelling, so that it is read as exactly as JSON is. */
function asJsonNumber(word: string): string {
  return word.replace(/^\+?(-?)0*(\d*)/, (_, sign, whole) => sign + (whole || '0')).replace(/\.(?!\d)/, '')
}

function expectation(nodes: unknown[], root: JsonSchema): string {
  const kinds = nodes
    .flatMap((node) => facetsOf(node, root))
    .flatMap((facet) => {
      const listed = 'const' in facet ? [facet.const] : facet.enum
      if (Array.isArray(listed)) return listed.map((value) => writeJson(value))
      return [facet.type ?? []].flat().map((type) => TYPES.get(String(type)) ?? type)
    })
  return [...new Set(kinds)].join(' or ') || 'no value'
}

const TYPES = new Map([
  ['number', 'a number'],
  ['integer', 'a whole number'],
  ['boolean', 'true or false'],
  ['object', 'a JSON object'],
  ['array', 'a JSON list'],
])

// The modern revision repeats parts of a request in HTTP headers, so that proxies can route without reading the body.
import { fromBase64, toBase64 } from '../runtime/bytes.ts'
import { isObject } from './messages.ts'
import type { Fields } from './types.ts'

/** The parameter that `Mcp-Name` repeats, by method. Extensions name their own. */
export const NAME_PARAMS: ReadonlyMap<string, string> = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
])

/** A tool argument that is repeated in a header. */
export interface MirroredParam {
  /** The whole header name, in lower case. */
  readonly header: string
  readonly path: readonly string[]
}

const PREFIX = '=?base64?'
const SUFFIX = '?='
const PLAIN = /^(?! )[ -~]*(?<! )$/
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/

function isWrapped(text: string): boolean {
  return text.startsWith(PREFIX) && text.endsWith(SUFFIX) && text.length >= PREFIX.length + SUFFIX.length
}

export function encodeHeaderValue(value: string | number | boolean): string {
  const text = String(value)
  return PLAIN.test(text) && !isWrapped(text) ? text : PREFIX + toBase64(new TextEncoder().encode(text)) + SUFFIX
}

/** The text that a header stands for, or `undefined` where it is malformed. */
export function decodeHeaderValue(header: string): string | undefined {
  if (!isWrapped(header)) return /^[\t -~]*$/.test(header) ? header : undefined
  const base64 = header.slice(PREFIX.length, -SUFFIX.length)
  if (base64.length % 4 !== 0 || !BASE64.test(base64)) return undefined
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(fromBase64(base64))
}

/** The argument at a mirrored path; null counts as absent. */
export function mirroredValue(args: unknown, { path }: MirroredParam): unknown {
  let value = args
  for (const key of path) value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined
  return value ?? undefined
}

const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'examples'])

/** The arguments that an input schema marks with `x-mcp-header`. Throws a `TypeError` where a mark breaks the rules. */
export function mirroredParams(inputSchema: Fields): MirroredParam[] {
  const found: MirroredParam[] = []
  const path: string[] = []
  // `isReached` is false once the walk has left the chain of `properties`.
  const walk = (schema: unknown, isReached: boolean): void => {
    if (typeof schema !== 'object' || schema === null) return
    if (Array.isArray(schema)) {
      for (const item of schema) walk(item, false)
      return
    }
    for (const keyword in schema) {
      const value = (schema as Fields)[keyword]
      if (keyword === 'x-mcp-header') found.push(checkMark(schema as Fields, isReached ? [...path] : [], found))
      else if (typeof value !== 'object' || DATA_KEYWORDS.has(keyword)) continue
      else if (keyword !== 'properties' || !isObject(value)) walk(value, false)
      else {
        for (const name in value) {
          path.push(name)
          walk(value[name], isReached)
          path.pop()
        }
      }
    }
  }
  walk(inputSchema, true)
  return found
}

function checkMark(schema: Fields, path: string[], earlier: MirroredParam[]): MirroredParam {
  const name = schema['x-mcp-header']
  const broken = (rule: string): TypeError => new TypeError(`x-mcp-header ${JSON.stringify(name)} ${rule}.`)
  if (typeof name !== 'string' || !TOKEN.test(name)) throw broken('must be a valid HTTP header name')
  if (path.length === 0) throw broken('must be on a property that is reached through "properties" alone')
  const types = [schema.type].flat().filter((type) => type !== 'null')
  if (types.length !== 1 || !['string', 'boolean', 'integer'].includes(types[0] as string)) {
    throw broken(`must be on a string, boolean or integer, which "${path.join('.')}" is not`)
  }
  const header = `mcp-param-${name.toLowerCase()}`
  if (earlier.some((other) => other.header === header)) throw broken('is used twice; case does not tell names apart')
  return { header, path }
}

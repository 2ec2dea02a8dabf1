// Writes values in OpenAPI's styles: https://spec.openapis.org/oas/v3.1.1#style-examples
import { writeJson } from '../../../index.ts'
import type { Style } from '../document/operation.ts'
import { isObject } from '../document/values.ts'

export type Pair = readonly [name: string, text: string]
type Escape = (text: string) => string

const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' }
const UNRESERVED = /^[\w.~-]*$/
/** The reserved characters that mean nothing in a query. `&`, `#` and `+` would end or change a value. */
const HARMLESS_ESCAPES = /%(?:2[146-9ACF]|3[ABDF]|40|5[BD])/g

export const verbatim: Escape = (text) => text

/** Percent-encodes all but the unreserved characters of RFC 3986. */
export function escaped(text: string): string {
  if (UNRESERVED.test(text)) return text
  const encoded = encodeURIComponent(text.replace(/\p{Surrogate}/gu, '\ufffd'))
  return encoded.replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
}

function escapedSparingly(text: string): string {
  const encoded = escaped(text).replace(HARMLESS_ESCAPES, (code) => (code === '%26' ? code : decodeURIComponent(code)))
  return encoded.replace(/%25(?=[\da-f]{2})/gi, '%')
}

/** A single value as text. No style says how to write a list or an object within another, so that is JSON. */
export function scalarText(value: unknown): string {
  return typeof value === 'string' ? value : value === null ? '' : writeJson(value)
}

/** A value in a path or a header. */
export function styledText(name: string, given: unknown, how: Style, encode: Escape): string {
  const { style, explode } = how
  const value = how.isJson ? writeJson(given) : given
  if (style === 'matrix') {
    const pairs = styledPairs(name, value, { style: 'form', explode }, encode)
    return pairs.map(([key, text]) => (text === '' ? `;${encode(key)}` : `;${encode(key)}=${text}`)).join('')
  }
  const prefix = style === 'label' ? '.' : ''
  if (typeof value !== 'object') return prefix + encode(scalarText(value))
  if (!explode) return prefix + joined(value, style, encode)
  const members = isObject(value)
    ? Object.entries(value).map(([key, member]) => `${encode(key)}=${encode(scalarText(member))}`)
    : [value].flat().map((member) => encode(scalarText(member)))
  return prefix + members.join(prefix || ',')
}

/** A value in a query, a cookie or a form. The names are not yet encoded. */
export function styledPairs(name: string, given: unknown, how: Style, usual: Escape): Pair[] {
  const encode = how.allowReserved && usual === escaped ? escapedSparingly : usual
  const value = how.isJson ? writeJson(given) : given
  if (typeof value !== 'object' || value === null) return [[name, encode(scalarText(value))]]
  if (how.style === 'deepObject') return deepPairs(name, value, encode)
  if (!how.explode) return Object.keys(value).length > 0 ? [[name, joined(value, how.style, encode)]] : []
  const members = Array.isArray(value) ? value.map((member) => [name, member] as const) : Object.entries(value)
  return members.flatMap(([key, member]) =>
    (Array.isArray(value) ? [member] : [member].flat()).map((one): Pair => [key, encode(scalarText(one))]),
  )
}

/** The pairs as a query or a form's body. */
export function queryOf(pairs: readonly Pair[]): string {
  return pairs.map(([name, text]) => `${escaped(name)}=${text}`).join('&')
}

function joined(value: unknown, style: string, encode: Escape): string {
  const members = isObject(value) ? Object.entries(value).flat() : [value].flat()
  const delimiter = DELIMITERS[style]
  return members.map((member) => encode(scalarText(member))).join(delimiter ? encode(delimiter) : ',')
}

/** The specification stops at one level. Deeper ones follow Stripe, Rails and PHP: `items[0][price]`. */
function deepPairs(name: string, value: unknown, encode: Escape): Pair[] {
  if (typeof value !== 'object' || value === null) return [[name, encode(scalarText(value))]]
  return Object.entries(value).flatMap(([key, member]) => deepPairs(`${name}[${key}]`, member, encode))
}

// JSON that keeps values as they are. The built-in functions do the work, and a second pass runs only for the rare
// value that they would change.

/** Turning digits into a `bigint` takes more than linear time, so their count is limited. */
const MAX_DIGITS = 2000

/** Searching JSON copies it first. Past this length it is quicker to look at the value, if that has `FEW_PARTS`. */
const LONG_JSON = 65_536
const FEW_PARTS = 200

const TOKEN = /"|-?\d[\d.eE+-]*/g
const INTEGER = /^(-?\d+)(?:\.0+)?$/
const NOT_ZERO = /^[^eE]*[1-9]/
const TINY_EXPONENT = /[eE]-\d{3,}\s*(?:[,\]}]|$)/
const ESCAPED_BACKSLASH_OR_SURROGATE = /\\(?:\\|ud[89a-f][\da-f]{2})/g

/**
 * Reads JSON text without changing a number. An integer beyond ±(2^53 − 1) becomes a `bigint`. A number with a fraction
 * or an exponent becomes the nearest `number`, and throws a `RangeError` if that would be infinity or a false zero.
 *
 * @example
 * readJson('{"id":812345678901234567}') // { id: 812345678901234567n }
 */
export function readJson(text: string): unknown {
  const value: unknown = JSON.parse(text)
  const found = doubtsIn(value)
  if (found === 0 || (found === ZERO && !TINY_EXPONENT.test(text))) return value
  const quoted = quoteLargeIntegers(text)
  return quoted === text ? value : restore(value, JSON.parse(quoted))
}

/**
 * Writes a value as `JSON.stringify` does, except that a `bigint` is written as its digits, and half of a surrogate
 * pair as U+FFFD, since many parsers refuse it. Gives `undefined` for a value that has no JSON form.
 *
 * @example
 * writeJson({ id: 812345678901234567n }) // '{"id":812345678901234567}'
 */
export function writeJson(value: unknown): string {
  return write(value, undefined)
}

/** As `writeJson`, laid out for people to read. */
export function writeIndentedJson(value: unknown): string {
  return write(value, 2)
}

/**
 * Whether a value that another parser has read holds a number that it may have changed, and that would pass for exact if it
 * were written again. From 10²¹ on, a number is written with an exponent, which claims no exactness.
 */
export function holdsRoundedNumber(value: unknown): boolean {
  if (typeof value === 'object') return value !== null && Object.values(value).some(holdsRoundedNumber)
  if (typeof value !== 'number') return false
  return !Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21)
}

const ZERO = 1
const LARGE = 2

/** Which kinds of number in a parsed value may differ from their text, as a union of `ZERO` and `LARGE`. */
function doubtsIn(value: unknown): number {
  if (typeof value === 'number') return value === 0 ? ZERO : Math.abs(value) > Number.MAX_SAFE_INTEGER ? LARGE : 0
  if (typeof value !== 'object' || value === null) return 0
  let found = 0
  if (Array.isArray(value)) for (let index = 0; index < value.length; index++) found |= doubtsIn(value[index])
  else {
    for (const key in value) {
      const member = (value as Record<string, unknown>)[key]
      if (typeof member !== 'string') found |= doubtsIn(member)
    }
  }
  return found
}

/** Valid JSON text, with each large integer turned into a string. Throws for a number that nothing can hold. */
function quoteLargeIntegers(text: string): string {
  let quoted = ''
  let copied = 0
  TOKEN.lastIndex = 0
  for (let found = TOKEN.exec(text); found; found = TOKEN.exec(text)) {
    const token = found[0]
    if (token === '"') TOKEN.lastIndex = afterString(text, found.index)
    else {
      const digits = digitsIfLarge(token)
      if (digits === undefined) continue
      quoted += `${text.slice(copied, found.index)}"${digits}"`
      copied = found.index + token.length
    }
  }
  return quoted + text.slice(copied)
}

function digitsIfLarge(token: string): string | undefined {
  const size = Math.abs(Number(token))
  if (size === 0 && NOT_ZERO.test(token)) throw outOfRange(token, 'is too close to zero to be represented')
  if (size <= Number.MAX_SAFE_INTEGER) return undefined
  const digits = INTEGER.exec(token)?.[1]
  if (digits === undefined && size === Number.POSITIVE_INFINITY)
    throw outOfRange(token, 'is too large to be represented')
  if (digits !== undefined && digits.length > MAX_DIGITS) throw outOfRange(token, `has over ${MAX_DIGITS} digits`)
  return digits
}

function outOfRange(token: string, fault: string): RangeError {
  return new RangeError(`The number ${token.length > 40 ? `${token.slice(0, 40)}…` : token} ${fault}.`)
}

/** The position after the string that opens at `start`. A quote after an odd number of backslashes is inside it. */
export function afterString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0
    while (text[at - backslashes - 1] === '\\') backslashes++
    if (backslashes % 2 === 0) return at + 1
  }
  return text.length
}

/** Compares two readings of one text. Where the first has a number and the second a string, a large integer stood. */
function restore(rounded: unknown, quoted: unknown): unknown {
  if (typeof rounded === 'number' && typeof quoted === 'string') return BigInt(quoted)
  if (typeof rounded !== 'object' || rounded === null) return rounded
  const members = rounded as Record<string | number, unknown>
  for (const key of Array.isArray(rounded) ? rounded.keys() : Object.keys(rounded)) {
    members[key] = restore(members[key], (quoted as typeof members)[key])
  }
  return rounded
}

function write(value: unknown, indent: number | undefined): string {
  let json: string
  try {
    json = JSON.stringify(value, undefined, indent)
  } catch {
    // A failure that no bigint caused happens again, and is thrown from there.
    json = writeWithBigints(value, indent)
  }
  if (json?.length > LONG_JSON && isSurelyWellFormed(value)) return json
  // JSON.stringify escapes a surrogate only when it stands alone.
  if (!json?.includes('\\ud')) return json
  return json.replace(ESCAPED_BACKSLASH_OR_SURROGATE, (found) => (found === '\\\\' ? found : '\ufffd'))
}

/** Whether a value is plain data of few parts with no lone surrogate. Of Latin-1 text, an engine knows that without reading it. */
function isSurelyWellFormed(value: unknown): boolean {
  const parts = [value]
  for (const part of parts) {
    if (typeof part === 'string' && !part.isWellFormed()) return false
    if (typeof part === 'function') return false
    if (typeof part !== 'object' || part === null) continue
    const isPlain = Array.isArray(part) || Object.getPrototypeOf(part) === Object.prototype
    const size = Array.isArray(part) ? part.length : Object.keys(part).length
    if (!isPlain || 'toJSON' in part || parts.length + size > FEW_PARTS) return false
    parts.push(...Object.keys(part), ...Object.values(part))
  }
  return true
}

/** Each bigint is written as a string with a mark that no text of the user's can predict, and is then unquoted. */
function writeWithBigints(value: unknown, indent: number | undefined): string {
  const mark = crypto.getRandomValues(new BigUint64Array(1)).join()
  const json = JSON.stringify(value, (_, member) => (typeof member === 'bigint' ? `${mark}n${member}` : member), indent)
  return json.replace(/"(\d+)n(-?\d+)"/g, (found, prefix, digits) => (prefix === mark ? digits : found))
}

// JSON text within limits of size and nesting.
import { ErrorCode, invalidRequest, ProtocolError } from './errors.ts'
import { afterString, readJson, writeJson } from './exact-json.ts'
import { isObject, isRequestId, type RequestId } from './messages.ts'

export { holdsRoundedNumber, readJson, writeIndentedJson, writeJson } from './exact-json.ts'

export const DEFAULT_MESSAGE_BYTES = 16 * 1024 * 1024

/** Parses a message as `readJson` does, or throws a `ProtocolError`. Too deep a one is refused before it is built. */
export function parseJson(text: string, depth: number): unknown {
  if (mayNestDeeper(text, depth) && nestsDeeper(text, depth)) {
    throw invalidRequest(`The message nests deeper than limits.depth (${depth}).`)
  }
  try {
    return readJson(text)
  } catch (error) {
    const fault = error instanceof SyntaxError ? 'is not JSON' : 'cannot be read'
    throw new ProtocolError(ErrorCode.ParseError, `The message ${fault}: ${(error as Error).message}`, { status: 400 })
  }
}

export function tooLarge(bytes: number): ProtocolError {
  return invalidRequest(`The message is larger than limits.messageBytes (${bytes}).`, 413)
}

/** Whether the text takes more than so many bytes as UTF-8. Only text near the limit is encoded to find out. */
export function exceedsBytes(text: string, bytes: number): boolean {
  return text.length * 3 > bytes && (text.length > bytes || new TextEncoder().encode(text).length > bytes)
}

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  let text = ''
  if (Array.isArray(value)) {
    for (const item of value) text += `${text && ','}${canonical(item)}`
    return `[${text}]`
  }
  if (!isObject(value) || typeof value.toJSON === 'function') return writeJson(value) ?? 'null'
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) text += `${text && ','}${writeJson(key)}:${canonical(value[key])}`
  }
  return `{${text}}`
}

/** Counting opening brackets clears nearly every message, and much sooner than following its strings. */
function mayNestDeeper(text: string, depth: number): boolean {
  if (text.length <= depth * 2) return false
  let left = depth
  for (let at = text.indexOf('{'); at >= 0 && left >= 0; at = text.indexOf('{', at + 1)) left--
  for (let at = text.indexOf('['); at >= 0 && left >= 0; at = text.indexOf('[', at + 1)) left--
  return left < 0
}

function nestsDeeper(text: string, depth: number): boolean {
  let level = 0
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '"') at = afterString(text, at) - 1
    else if (char === '}' || char === ']') level--
    else if ((char === '{' || char === '[') && ++level > depth) return true
  }
  return false
}

const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")`
const SIBLING = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]*"`
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${SIBLING}\s*,\s*)*${ID}\s*,`)
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}\s*(?:,\s*${SIBLING}\s*)*\}\s*$`)

/** How much of each end of a message `sniffId` reads. */
export const ID_WINDOW = 512

/** The id of a message that cannot be parsed, read from its two ends, so that its error reaches the right caller. */
export function sniffId(text: string): RequestId | undefined {
  const found = LEADING_ID.exec(text.slice(0, ID_WINDOW)) ?? TRAILING_ID.exec(text.slice(-ID_WINDOW))
  try {
    const id: unknown = found && readJson(found[1] as string)
    return isRequestId(id) ? id : undefined
  } catch {
    return undefined
  }
}

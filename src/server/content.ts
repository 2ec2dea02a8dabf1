// What handlers return. A plain value is only ever data: anything richer is marked by one of these helpers.

import { writeJson } from '../protocol/json.ts'
import type {
  Annotated,
  CallToolResult,
  ContentBlock,
  Fields,
  GetPromptResult,
  PromptMessage,
  ReadResourceResult,
  Resource,
  ResourceContents,
  Role,
} from '../protocol/types.ts'
import { toBase64 } from '../runtime/bytes.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'

// Not `instanceof`: a helper may come from another copy of the package than the registry does.
const MARK: unique symbol = Symbol.for('pipit-mcp.marked')

interface Marks {
  block: ContentBlock
  message: PromptMessage
  result: object
}

/** A value that a helper has made, which no data can be mistaken for. */
export interface Marked<Kind extends keyof Marks = keyof Marks> {
  readonly [MARK]: Kind
  readonly value: Marks[Kind]
}

function mark<Kind extends keyof Marks>(kind: Kind, value: Marks[Kind]): Marked<Kind> {
  return { [MARK]: kind, value, toJSON: refuseNesting } as Marked<Kind>
}

/** Runs only where a marked value was left inside something else, whose JSON would otherwise go out garbled. */
function refuseNesting(): never {
  throw new TypeError(
    'A value from a helper such as image() or text() is inside another value. Return it alone, or in an array.',
  )
}

export function isMarked<Kind extends keyof Marks>(value: unknown, kind: Kind): value is Marked<Kind> {
  return (value as Marked | undefined)?.[MARK] === kind
}

const ANNOTATED: OptionNames<Annotated> = { annotations: true, _meta: true }
const EMBEDDED = { ...ANNOTATED, mimeType: true } as const
const LINKED: OptionNames<Resource> = {
  ...EMBEDDED,
  uri: true,
  name: true,
  title: true,
  description: true,
  icons: true,
  size: true,
}

type Bytes = Uint8Array | ArrayBuffer

function isBytes(value: unknown): value is Bytes {
  return value instanceof Uint8Array || value instanceof ArrayBuffer
}

function base64(data: Bytes | string): string {
  if (typeof data === 'string') return data
  return toBase64(data instanceof Uint8Array ? data : new Uint8Array(data))
}

/** Text with annotations. Without any, return the string. */
export function text(text: string, extra?: Annotated): Marked<'block'> {
  checkOptions('text()', extra, ANNOTATED)
  return mark('block', { type: 'text', text, ...extra })
}

function media(type: 'image' | 'audio', data: Bytes | string, mimeType: string, extra?: Annotated): Marked<'block'> {
  if (typeof mimeType !== 'string') throw new TypeError(`${type}() needs a MIME type as its second argument.`)
  checkOptions(`${type}()`, extra, ANNOTATED)
  return mark('block', { type, data: base64(data), mimeType, ...extra })
}

/** An image, from bytes or Base64. */
export function image(data: Bytes | string, mimeType: string, extra?: Annotated): Marked<'block'> {
  return media('image', data, mimeType, extra)
}

/** A sound, from bytes or Base64. */
export function audio(data: Bytes | string, mimeType: string, extra?: Annotated): Marked<'block'> {
  return media('audio', data, mimeType, extra)
}

/** A pointer to a resource that the client can read. */
export function link(uri: string, about?: Partial<Omit<Resource, 'uri'>>): Marked<'block'> {
  checkOptions('link()', about, LINKED)
  return mark('block', { type: 'resource_link', ...about, uri, name: about?.name ?? uri })
}

/** A resource's body, given in place: a string, bytes or JSON. */
export function embed(
  uri: string,
  body: unknown,
  about: Annotated & { mimeType?: string | undefined } = {},
): Marked<'block'> {
  checkOptions('embed()', about, EMBEDDED)
  const { mimeType, ...extra } = about
  return mark('block', { type: 'resource', resource: toContents(body, uri, mimeType), ...extra })
}

/** A prompt's message from the user. */
export function user(content: unknown): Marked<'message'> {
  return mark('message', toPromptMessage(content, 'user'))
}

/** A prompt's message from the assistant. */
export function assistant(content: unknown): Marked<'message'> {
  return mark('message', toPromptMessage(content, 'assistant'))
}

/** A whole result in the protocol's own shape. It is still translated for older revisions. */
export function result(whole: Partial<CallToolResult> | GetPromptResult | ReadResourceResult): Marked<'result'> {
  return mark('result', whole)
}

/** The parts of a returned value: none for `undefined`, several for an array that holds something marked. */
export function partsOf(value: unknown): readonly unknown[] {
  if (value === undefined) return []
  return Array.isArray(value) && value.some((part) => part?.[MARK]) ? value : [value]
}

export function toJsonText(value: unknown): string {
  const json = writeJson(value)
  if (json === undefined) throw new TypeError(`A handler returned ${typeof value}, which has no JSON form.`)
  if (json.includes('{}')) JSON.stringify(value, refuseOpaque)
  return json
}

/** A Map, Set, Blob or Response keeps its contents out of JSON's sight. */
function refuseOpaque(key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return undefined
  const tag = (value as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag]
  if (!tag || typeof value !== 'object' || writeJson(value) !== '{}') return value
  throw new TypeError(
    `A handler returned a ${tag}${key && ` in "${key}"`}, which has no JSON form. Return its contents.`,
  )
}

/** The whole result that a value marks, if it does. It must have the list that its method's results have. */
export function wholeResult(value: unknown, list: 'messages' | 'contents'): object | undefined {
  if (!isMarked(value, 'result')) return undefined
  if (Array.isArray((value.value as Fields)[list])) return value.value
  throw new TypeError(`Here, result() needs "${list}", a list.`)
}

function assertUnmarked(value: unknown): void {
  const kind = (value as Marked | undefined)?.[MARK]
  if (kind) throw new TypeError(`A handler returned a marked ${kind} where there is no place for one.`)
}

export function toBlock(value: unknown): ContentBlock {
  if (typeof value === 'string') return { type: 'text', text: value }
  if (isMarked(value, 'block')) return value.value
  if (isBytes(value)) return { type: 'resource', resource: toContents(value, 'urn:pipit:bytes', undefined) }
  assertUnmarked(value)
  return { type: 'text', text: toJsonText(value) }
}

export function toPromptMessage(value: unknown, role: Role): PromptMessage {
  return isMarked(value, 'message') ? value.value : { role, content: toBlock(value) }
}

export function toContents(value: unknown, uri: string, mimeType: string | undefined): ResourceContents {
  if (typeof value === 'string') return { uri, mimeType: mimeType ?? 'text/plain', text: value }
  if (isBytes(value)) return { uri, mimeType: mimeType ?? 'application/octet-stream', blob: base64(value) }
  if (isMarked(value, 'block')) {
    const block = value.value
    const meta = block._meta && { _meta: block._meta }
    if (block.type === 'resource') return { ...block.resource, ...meta }
    if (block.type === 'text') return { ...toContents(block.text, uri, mimeType), ...meta }
    if (block.type !== 'resource_link') return { uri, mimeType: block.mimeType, blob: block.data, ...meta }
  }
  assertUnmarked(value)
  return { uri, mimeType: mimeType ?? 'application/json', text: toJsonText(value) }
}

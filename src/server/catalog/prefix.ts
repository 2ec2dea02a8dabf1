// How a mount's prefix goes into names and URIs, wherever they appear.
import { appUriOf, NAME_PREFIX, namePrefixOf } from '../../protocol/apps.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { KINDS, type Kind, keyOf } from './provider.ts'

/** A scheme with its colon and any two slashes, which is where a prefix goes. */
const SCHEME = /^[a-z][a-z\d+.-]*:(\/\/)?/i
const LOOKS_LIKE_URI = /^[a-z][a-z\d+.-]*:\/\/\S*$/i
const WEB_ADDRESS = /^https?:/i

/** `name` becomes `prefix_name`, and `scheme://rest` becomes `scheme://prefix/rest`. */
export function withPrefix(prefix: string, kind: Kind, key: string): string {
  return kind === 'tool' || kind === 'prompt' ? `${prefix}_${key}` : key.replace(SCHEME, `$&${prefix}/`)
}

/** The key as the mounted provider knows it, or `undefined` if it lacks the prefix. */
export function withoutPrefix(prefix: string, kind: Kind, key: string): string | undefined {
  if (kind === 'tool' || kind === 'prompt') {
    return key.startsWith(prefix) && key[prefix.length] === '_' ? key.slice(prefix.length + 1) : undefined
  }
  const scheme = SCHEME.exec(key)?.[0]
  // A template that starts with a variable has no place for a prefix.
  if (scheme === undefined) return key
  const rest = scheme.length + prefix.length + 1
  // The prefix stands where a host does, and a client's URL parser may have put that in lower case.
  return key.slice(scheme.length, rest).toLowerCase() === `${prefix.toLowerCase()}/`
    ? scheme + key.slice(rest)
    : undefined
}

/** The prefixes that a key could carry, in lower case. */
export function prefixesOf(kind: Kind, key: string): string[] {
  if (kind === 'resource' || kind === 'template') return [key.replace(SCHEME, '').split('/', 1)[0]?.toLowerCase() ?? '']
  const start = key.slice(0, LONGEST_PREFIX + 1).toLowerCase()
  return [...start.matchAll(/_/g)].map(({ index }) => start.slice(0, index))
}

const LONGEST_PREFIX = 64

export function checkPrefix(prefix: unknown): void {
  if (typeof prefix === 'string' && /^[a-z\d][\w.-]*$/i.test(prefix) && prefix.length <= LONGEST_PREFIX) return
  throw new TypeError(
    `mount(): a prefix is up to ${LONGEST_PREFIX} ASCII letters, digits, "_", "-" and ".", such as "billing".`,
  )
}

/** An entry under its prefix. A URI in its `_meta` is taken to be the provider's own, unless it is a web address. */
export function prefixEntry<Entry extends object>(prefix: string, kind: Kind, entry: Entry): Entry {
  const { uriTemplate, name, _meta } = entry as Fields
  const key = keyOf(kind, entry)
  const prefixed: Fields = { ...entry, [KINDS[kind].key]: withPrefix(prefix, kind, key) }
  if (kind === 'resource' && typeof uriTemplate === 'string')
    prefixed.uriTemplate = withPrefix(prefix, kind, uriTemplate)
  // A resource with no name of its own is named by its URI.
  if (name === key) prefixed.name = withPrefix(prefix, kind, key)
  if (_meta)
    prefixed._meta = mapMeta(_meta, (uri) => (WEB_ADDRESS.test(uri) ? uri : withPrefix(prefix, 'resource', uri)))
  // An app calls tools by their own names, so its host needs to know what now goes before those.
  if (kind === 'tool' && appUriOf(entry))
    prefixed._meta = { ...(prefixed._meta as Fields), [NAME_PREFIX]: withPrefix(prefix, kind, namePrefixOf(entry)) }
  return prefixed as Entry
}

/** The fields of a result that lead to blocks, messages and contents. Anything else in a result is the author's data. */
const NESTED = ['content', 'messages', 'contents', 'resource'] as const

/** A result in which `replace` has been applied to the URIs of links, embedded resources, contents and `_meta`. */
export function mapUris<T>(value: T, replace: (uri: string) => string): T {
  if (Array.isArray(value)) return value.map((part) => mapUris(part, replace)) as T
  if (!isObject(value)) return value
  const copy: Fields = { ...value }
  if (typeof value.uri === 'string') copy.uri = replace(value.uri)
  if (value.name !== undefined && value.name === value.uri) copy.name = copy.uri
  if (value._meta) copy._meta = mapMeta(value._meta, replace)
  for (const field of NESTED) if (value[field]) copy[field] = mapUris(value[field], replace)
  return copy as T
}

/** Whether `mapUris` would find anything to look at. Most results are plain text, and are passed on as they are. */
export function mayHoldUris(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(mayHoldUris)
  if (!isObject(value)) return false
  return (
    (value.uri ?? value._meta ?? value.contents ?? value.resource) !== undefined ||
    mayHoldUris(value.content ?? value.messages)
  )
}

function mapMeta(value: unknown, replace: (uri: string) => string): unknown {
  if (typeof value === 'string') return LOOKS_LIKE_URI.test(value) ? replace(value) : value
  if (Array.isArray(value)) return value.map((member) => mapMeta(member, replace))
  if (!isObject(value) || typeof value.toJSON === 'function') return value
  // An app's `csp` lists origins, such as "wss://example.com", which are nobody's resources.
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, key === 'csp' ? member : mapMeta(member, replace)]),
  )
}

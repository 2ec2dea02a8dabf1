// What the author adds to each request: headers, and secrets in the places that the document's security schemes name.
import { type Exchange, toBase64 } from '../../../index.ts'
import type { Operation } from '../document/operation.ts'
import type { References } from '../document/references.ts'
import { type Data, memberOf, objectOf, textOf } from '../document/values.ts'
import type { Credential, OpenApiOptions } from '../options.ts'
import { escaped } from './styles.ts'

/** A place in a request that the author fills. */
export interface Slot {
  readonly in: string
  readonly name: string
}

export interface Supplied extends Slot {
  readonly value: string
  /** What an error must not repeat. */
  readonly secrets: readonly string[]
}

interface Scheme extends Slot {
  /** The word before the secret in an Authorization header. */
  readonly prefix?: string
}

/** Headers that carry credentials or describe the message, or by which a server may change its host, path or method. */
const RESERVED_HEADERS =
  /^(accept|accept-encoding|(proxy-)?authorization|connection|content-(length|type)|cookie|expect|forwarded|host|keep-alive|te|trailer|transfer-encoding|upgrade|x-forwarded-.*|x-(http-)?method(-override)?|x-(original|rewrite)-url)$/
/** Headers whose values an error may well quote, and which hold no secret. */
const PUBLIC_HEADERS = /^(accept.*|content-.*|user-agent|.*version)$/

export class Credentials {
  readonly #given: ReadonlyMap<string, Credential>
  readonly #schemes = new Map<string, Scheme>()
  readonly #headers: readonly Supplied[] | Extract<OpenApiOptions['headers'], (ex: Exchange) => unknown>

  constructor(document: Data, references: References, { credentials = {}, headers }: OpenApiOptions) {
    const given = Object.entries(credentials).filter((entry): entry is [string, Credential] => entry[1] !== undefined)
    this.#given = new Map(given)
    this.#headers = typeof headers === 'function' ? headers : headersOf(headers)
    const declared = objectOf(document.securityDefinitions ?? objectOf(document.components).securitySchemes)
    for (const [name, scheme] of Object.entries(declared)) {
      try {
        this.#schemes.set(name, schemeOf(references.resolve(scheme, 'It')))
      } catch (cause) {
        if (!this.#given.has(name)) continue
        throw new TypeError(`openapi(): the security scheme "${name}" cannot be used. ${(cause as Error).message}`)
      }
    }
  }

  get schemeNames(): string[] {
    return [...this.#schemes.keys()]
  }

  /** The names in `credentials` that are no scheme's, and so must be parameters'. */
  get parameterNames(): string[] {
    return [...this.#given.keys()].filter((name) => !this.#schemes.has(name))
  }

  /** Whether this place is closed to arguments. */
  owns(location: string, name: string): boolean {
    if (this.#given.has(name) && !this.#schemes.has(name)) return true
    if (location === 'header' && RESERVED_HEADERS.test(name.toLowerCase())) return true
    const isThis = (slot: Slot): boolean => slot.in === location && slot.name.toLowerCase() === name.toLowerCase()
    return [...this.#schemes.values()].some(isThis) || (Array.isArray(this.#headers) && this.#headers.some(isThis))
  }

  /** The names that no argument may bring into a query or a cookie. */
  namesIn(location: string): string[] {
    const schemes = [...this.#schemes.values()].filter((scheme) => scheme.in === location)
    // RFC 6750 lets any server that takes a bearer token take it from the query too.
    return [...schemes.map(({ name }) => name), ...this.parameterNames, 'access_token']
  }

  /** Makes the function that gives what one call of an operation is supplied with. `declared` are its parameters and fields. */
  supplierFor(
    { security }: Pick<Operation, 'security'>,
    declared: readonly Slot[],
  ): (ex: Exchange) => Promise<readonly Supplied[]> {
    const needed = new Set(this.#schemesFor(security))
    const isDeclared = (scheme: Scheme): boolean =>
      declared.some((slot) => slot.in === scheme.in && slot.name.toLowerCase() === scheme.name.toLowerCase())
    const slots = [...this.#given].flatMap(([name, credential]) => {
      const scheme = this.#schemes.get(name)
      if (!scheme) return declared.filter((slot) => slot.name === name).map((slot) => ({ slot, credential }))
      return needed.has(name) || (!scheme.prefix && isDeclared(scheme)) ? [{ slot: scheme, credential }] : []
    })
    const headers = this.#headers
    return async (ex) => {
      const supplied = typeof headers === 'function' ? headersOf(await headers(ex)) : [...headers]
      for (const { slot, credential } of slots) {
        const secret = typeof credential === 'function' ? await credential(ex) : credential
        if (secret) supplied.push(placed(slot, secret.trim()))
      }
      return supplied
    }
  }

  /** The first set of schemes that has all its credentials, or else the first that has some: `headers` may hold the rest. */
  #schemesFor(security: Operation['security']): Iterable<string> {
    if (!security) return this.#given.keys()
    const isGiven = (name: string): boolean => this.#given.has(name)
    const usable = security.filter((names) => names.some(isGiven))
    return usable.find((names) => names.every(isGiven)) ?? usable[0] ?? []
  }
}

function schemeOf(scheme: Data): Scheme {
  const [type, name, location] = [textOf(scheme.type), textOf(scheme.name), textOf(scheme.in)]
  const authorization = (prefix: string): Scheme => ({ in: 'header', name: 'authorization', prefix })
  if (type === 'apiKey' && name && /^(header|query|cookie)$/.test(location ?? ''))
    return { in: location as string, name }
  if (type === 'oauth2' || type === 'openIdConnect') return authorization('Bearer')
  const word = type === 'http' ? textOf(scheme.scheme) : type
  const prefix = word && memberOf({ basic: 'Basic', bearer: 'Bearer' }, word.toLowerCase())
  if (prefix) return authorization(prefix as string)
  throw new Error('Only API keys, Basic, Bearer, OAuth and OpenID Connect are known. Use "headers" or "fetch".')
}

function placed({ in: location, name, prefix }: Scheme, secret: string): Supplied {
  const token = prefix === 'Basic' ? toBase64(new TextEncoder().encode(secret)) : secret.replace(/^Bearer +/i, '')
  const value = prefix ? `${prefix} ${token}` : secret
  if (location === 'header') checkHeader(name, value)
  return { in: location, name, value, secrets: [secret, token, escaped(secret)] }
}

export function headersOf(given: Headers | Readonly<Record<string, string | undefined>> = {}): Supplied[] {
  // To name the class `Headers` would make Node load all of `fetch`.
  const entries = Symbol.iterator in given ? [...(given as Headers)] : Object.entries(given)
  return entries.flatMap(([declared, text]) => {
    if (text === undefined) return []
    const [name, value] = [declared.toLowerCase(), String(text).trim()]
    checkHeader(name, value)
    const secrets = PUBLIC_HEADERS.test(name) ? [] : [value.replace(/^(Bearer|Basic|token) +/i, '')]
    return [{ in: 'header', name, value, secrets }]
  })
}

/** Whether HTTP can carry this as a header's value. */
export function isHeaderValue(text: string): boolean {
  return /^[\t -~\x80-\xff]*$/.test(text)
}

function checkHeader(name: string, value: string): void {
  if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && isHeaderValue(value)) return
  throw new TypeError(`openapi(): the header "${name}" has a character that HTTP does not allow, such as a line break.`)
}

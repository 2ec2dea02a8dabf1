// The servers of a host's config, as Claude, Cursor, VS Code and their like write them.
import type { Fields } from '../../../index.ts'
import { expand, type Variables } from './variables.ts'

/** One server of a config: a program or a URL. Fields that only a host reads, such as `autoApprove`, are ignored. */
export interface ServerConfig {
  type?: string | undefined
  command?: string | undefined
  args?: readonly (string | number | boolean)[] | undefined
  env?: Record<string, string | number | boolean | null | undefined> | undefined
  envFile?: string | undefined
  cwd?: string | undefined
  url?: string | undefined
  headers?: Record<string, string | undefined> | undefined
  disabled?: boolean | undefined
  /** Tools that are left out. */
  disabledTools?: readonly string[] | undefined
  [field: string]: unknown
}

/** A host's config. Claude and Cursor write `mcpServers`, and VS Code writes `servers`. */
export interface GatewayConfig {
  mcpServers?: Record<string, ServerConfig> | undefined
  servers?: Record<string, ServerConfig> | undefined
  [field: string]: unknown
}

export interface Program {
  readonly command: string
  readonly args: string[] | undefined
  readonly env: Record<string, string>
  readonly envFile: string | undefined
  readonly cwd: string | undefined
}

/** A server that is switched on, with its fields checked and its variables replaced. */
export type Server = {
  readonly name: string
  readonly prefix: string
  /** Left out if every tool is kept. */
  readonly keepsTool: ((name: string) => boolean) | undefined
  /** Throws an error that names the server and the field. */
  fail(field: string, why: string): never
} & (
  | { readonly program: Program; readonly url?: undefined }
  | { readonly url: URL; readonly headers: Record<string, string> }
)

const URL_FIELDS = ['url', 'serverUrl', 'httpUrl']
const FIELDS = [
  ...URL_FIELDS,
  ...['type', 'command', 'args', 'env', 'envFile', 'cwd', 'headers', 'disabled', 'enabled'],
  ...['disabledTools', 'excludeTools', 'includeTools'],
]
/** Hosts add fields of their own all the time, so an unknown one is refused only if it looks like a slip for one of ours. */
const SLIPS: [RegExp, string][] = [
  [/^(com+an?ds?|cmd)$/i, 'command'],
  [/^(args?|argv|agrs|arguments)$/i, 'args'],
  [/^(envs?|evn|environment)$/i, 'env'],
  [/^headers?$/i, 'headers'],
  [/^dis+ab+(le|el)d?$/i, 'disabled'],
  [/^ur[il]$/i, 'url'],
]
const HTTP_TYPES = /^(http|sse|streamable[-_]?http|remote)$/i
const LONGEST_PREFIX = 64

/** `source` names the config in errors. */
export function serversOf(config: unknown, source: string, variables: Variables): Server[] {
  const { mcpServers, servers, mcp } = Object(config)
  const groups = [mcpServers, servers, mcp?.servers].filter((group) => group !== undefined && group !== null)
  if (groups.length === 0 || !groups.every(isObject)) {
    throw new TypeError(`${source} needs "mcpServers" or "servers": an object with each server under its name.`)
  }
  const found = groups
    .flatMap((group) => Object.entries(group))
    .filter(([name]) => !isComment(name))
    .flatMap(([name, fields], place) => new ServerReader(name, fields, source, variables).read(place) ?? [])
  const names = new Map<string, string>()
  for (const { name, prefix } of found) {
    const other = names.get(prefix.toLowerCase())
    if (other !== undefined) {
      throw new TypeError(`${source}: the servers "${other}" and "${name}" would both be "${prefix}". Rename one.`)
    }
    names.set(prefix.toLowerCase(), name)
  }
  return found
}

class ServerReader {
  readonly #name: string
  readonly #fields: Fields
  readonly #where: string
  readonly #variables: Variables

  constructor(name: string, fields: unknown, source: string, variables: Variables) {
    this.#where = `${source}: server "${name}"`
    if (!isObject(fields)) throw new TypeError(`${this.#where} must be an object, with a "command" or a "url".`)
    this.#name = name
    this.#fields = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== ''))
    this.#variables = variables
  }

  /** Gives nothing for a server that is switched off, whose other fields may be unfinished. */
  read(place: number): Server | undefined {
    if (this.#flag('disabled') === true || this.#flag('enabled') === false) return undefined
    for (const field of Object.keys(this.#fields).filter((field) => !FIELDS.includes(field))) {
      const [, meant] = SLIPS.find(([slip]) => slip.test(field)) ?? []
      if (meant) this.#fail(field, `is unknown. Did you mean "${meant}"?`)
    }
    const name = this.#name
    const common = { name, prefix: prefixFor(name, place), keepsTool: this.#toolFilter(), fail: this.#fail }
    const urlField = URL_FIELDS.find((field) => this.#fields[field] !== undefined)
    const hasCommand = this.#fields.command !== undefined
    const type = this.#text('type') ?? (urlField && !hasCommand ? 'http' : 'stdio')
    if (HTTP_TYPES.test(type)) return { ...common, url: this.#url(urlField ?? 'url'), headers: this.#record('headers') }
    if (!/^(stdio|local)$/i.test(type)) this.#fail('type', `is "${type}". It must be "stdio", "http" or "sse".`)
    if (urlField && this.#fields.type === undefined) this.#fail(urlField, 'cannot go with "command". Remove one.')
    const program = {
      command: this.#text('command')?.trim() || this.#fail('command', 'is missing. Give a "command" or a "url".'),
      args: this.#list('args'),
      env: this.#record('env'),
      envFile: this.#text('envFile'),
      cwd: this.#text('cwd'),
    }
    return { ...common, program }
  }

  readonly #fail = (field: string, why: string): never => {
    throw new TypeError(`${this.#where}: "${field}" ${why}`)
  }

  #toolFilter(): Server['keepsTool'] {
    const dropped = [...(this.#list('disabledTools') ?? []), ...(this.#list('excludeTools') ?? [])]
    const kept = this.#list('includeTools')
    return kept || dropped.length > 0 ? (name) => !dropped.includes(name) && (kept?.includes(name) ?? true) : undefined
  }

  /** The error does not repeat the URL, which may hold a secret. */
  #url(field: string): URL {
    const text = this.#text(field)?.trim() ?? this.#fail(field, 'is missing.')
    const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined
    if (!url) return this.#fail(field, 'must be a URL that starts with http:// or https://.')
    return url.username || url.password ? this.#fail(field, 'holds a user name or password. Use "headers".') : url
  }

  #flag(field: string): boolean | undefined {
    const value = this.#fields[field]
    if (value === undefined || typeof value === 'boolean') return value
    const isWord = typeof value === 'string' && /^(true|false)$/i.test(value)
    return isWord ? /true/i.test(value) : this.#fail(field, 'must be true or false.')
  }

  #text(field: string): string | undefined {
    const value = this.#fields[field]
    if (value === undefined) return undefined
    return typeof value === 'string' ? this.#scalar(field, value) : this.#fail(field, 'must be a string.')
  }

  #list(field: string): string[] | undefined {
    const value = this.#fields[field]
    if (value === undefined) return undefined
    if (!Array.isArray(value)) return this.#fail(field, 'must be a list, such as ["one", "two"].')
    return value.map((entry, place) => this.#scalar(`${field}[${place}]`, entry))
  }

  #record(field: string): Record<string, string> {
    const value = this.#fields[field] ?? {}
    if (!isObject(value)) return this.#fail(field, 'must be an object, such as { "NAME": "value" }.')
    const given = Object.entries(value).filter(
      ([name, entry]) => entry !== null && entry !== undefined && !isComment(name),
    )
    return Object.fromEntries(given.map(([name, entry]) => [name, this.#scalar(`${field}.${name}`, entry)]))
  }

  #scalar(field: string, value: unknown): string {
    if (typeof value === 'string') return expand(value, this.#variables, (why) => this.#fail(field, why))
    if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      return this.#fail(field, 'is too large for a number. Put it in quotes.')
    }
    const isPlain = typeof value === 'number' || typeof value === 'boolean'
    return isPlain ? String(value) : this.#fail(field, 'must be a string.')
  }
}

/** A name as a mount's prefix: `My Café` becomes `My_Cafe`. One with no ASCII letter or digit goes by its place. */
function prefixFor(name: string, place: number): string {
  const plain = name.normalize('NFKD').replace(/\p{M}/gu, '')
  const prefix = plain.replace(/[^\w-]+/g, '_').replace(/^[_-]+|_$/g, '')
  return prefix.slice(0, LONGEST_PREFIX) || `server${place + 1}`
}

export function isComment(key: string): boolean {
  return /^(\/\/|[_$]comment)/i.test(key)
}

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

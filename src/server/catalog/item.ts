// A declaration, checked and converted once into what requests need.
import { choices } from '../../completion/choices.ts'
import { isObject } from '../../protocol/messages.ts'
import { type MirroredParam, mirroredParams } from '../../protocol/mirrored-headers.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Described, Fields } from '../../protocol/types.ts'
import { fieldsOf } from '../../schema/fields.ts'
import { type Compiled, compileInput, compileOutput } from '../../schema/schema.ts'
import { parseTemplate, type UriTemplate } from '../../uri-template/template.ts'
import type { CacheOptions } from '../options.ts'
import type {
  Access,
  Handler,
  ItemOptions,
  PromptOptions,
  ResourceOptions,
  Source,
  SourceFunction,
  ToolOptions,
} from './declarations.ts'

export type Kind = 'tool' | 'prompt' | 'resource' | 'template'

export interface Item<Options extends ItemOptions = ItemOptions> {
  readonly kind: Kind
  /** Its name, URI or template text. */
  readonly key: string
  readonly options: Options
  readonly handler: Handler<Fields>
  /** Its entry in a list, in the modern shape. */
  readonly entry: Fields
  /** That entry as each revision has been sent it. */
  readonly listed: Map<Revision, { readonly entry: Fields; readonly json: string }>
}

export interface Argument {
  readonly required: boolean
  readonly source: SourceFunction | undefined
  /** Suggests the values that the schema lists. */
  readonly fromSchema: SourceFunction | undefined
}

export interface ToolItem extends Item<ToolOptions> {
  readonly input: Compiled
  readonly output: Compiled | undefined
  readonly mirrored: readonly MirroredParam[]
}

export interface PromptItem extends Item {
  readonly input: Compiled
  readonly arguments: ReadonlyMap<string, Argument>
}

export interface ResourceItem extends Item<ResourceOptions> {
  readonly template: UriTemplate | undefined
  readonly input: Compiled | undefined
  readonly arguments: ReadonlyMap<string, Argument>
}

export function toolItem(name: string, options: ToolOptions, handler: Handler<Fields>): ToolItem {
  const where = checkDeclaration('tool', name, options, handler)
  if ('complete' in options) {
    throw new TypeError(`${where}: the protocol completes only prompts and resource templates. Remove "complete".`)
  }
  const input = compileInput(options.input, where)
  const output = options.output && compileOutput(options.output, where)
  const mirrored = naming(where, () => mirroredParams(input.json))
  const { annotations } = options
  const entry = { name, ...described(options), inputSchema: input.json, outputSchema: output?.json, annotations }
  return Object.assign(item('tool', name, options, handler, entry), { input, output, mirrored })
}

export function promptItem(name: string, options: PromptOptions, handler: Handler<Fields>): PromptItem {
  const where = checkDeclaration('prompt', name, options, handler)
  const input = compileInput(options.input, where)
  const fields = fieldsOf(input.json)
  const listed = fields.map(({ name, title, description, required }) => ({ name, title, description, required }))
  const entry = { name, ...described(options), arguments: listed }
  return Object.assign(item('prompt', name, options, handler, entry), {
    input,
    arguments: argumentsOf(fields, options, where),
  })
}

export function resourceItem(uri: string, options: ResourceOptions, handler: Handler<Fields>): ResourceItem {
  const where = checkDeclaration('resource', uri, options, handler)
  const template = /[{}]/.test(uri) ? naming(where, () => parseTemplate(uri)) : undefined
  if (!template && !/^[a-z][a-z\d+.-]*:/i.test(uri)) {
    throw new TypeError(`${where}: a resource needs a URI with a scheme, such as "docs://${uri}".`)
  }
  checkCache(options.cache, where)
  const variables = template?.variables ?? []
  const input = options.input && compileInput(options.input, where)
  const known = input ? fieldsOf(input.json) : []
  for (const field of known) assertAmong(field.name, variables, `${where}: input`)
  const fields = variables.map((name) => known.find((field) => field.name === name) ?? { name, required: false })

  const { name = uri, mimeType, size, annotations } = options
  const address = template ? { uriTemplate: uri } : { uri, size }
  const entry = { name, ...address, ...described(options), mimeType, annotations }
  return Object.assign(item(template ? 'template' : 'resource', uri, options, handler, entry), {
    template,
    input,
    arguments: argumentsOf(fields, options, where),
  })
}

function item<Options extends ItemOptions>(
  kind: Kind,
  key: string,
  options: Options,
  handler: Handler<Fields>,
  entry: Fields,
): Item<Options> {
  // One entry with no JSON form would otherwise break its whole list.
  naming(`${kind} "${key}"`, () => JSON.stringify(entry))
  return { kind, key, options: { ...options }, handler, entry, listed: new Map() }
}

function described({ title, description, icons, _meta }: Described): Described {
  return { title, description, icons, _meta }
}

/** Checks the three arguments that every declaration takes, and gives the words that name it in errors. */
export function checkDeclaration(kind: string, key: string, options: Access, handler: unknown): string {
  if (typeof key !== 'string' || key === '') throw new TypeError(`A ${kind} needs a name or URI as its first argument.`)
  const where = `${kind} "${key}"`
  if (!isObject(options) || typeof handler !== 'function') {
    throw new TypeError(`${where}: declare it as ${kind}("${key}", options, handler). The options may be {}.`)
  }
  if ('inputSchema' in options || 'argsSchema' in options || 'outputSchema' in options) {
    throw new TypeError(`${where}: schemas go in the options "input" and "output".`)
  }
  const { visible, scopes } = options
  if (visible !== undefined && typeof visible !== 'function') {
    throw new TypeError(`${where}: "visible" must be a function of the principal.`)
  }
  if (scopes !== undefined && !(Array.isArray(scopes) && scopes.every(isScope))) {
    throw new TypeError(`${where}: "scopes" must be an array of names without spaces, quotes or backslashes.`)
  }
  return where
}

function isScope(scope: unknown): boolean {
  return typeof scope === 'string' && /^[!#-[\]-~]+$/.test(scope)
}

export function checkCache(cache: CacheOptions | undefined, where: string): void {
  if (cache === undefined) return
  const { ttlMs, scope = 'private' } = cache
  if (!Number.isSafeInteger(ttlMs) || ttlMs < 0 || (scope !== 'private' && scope !== 'public')) {
    throw new TypeError(`${where}: "cache" takes a whole ttlMs of zero or more, and a scope of public or private.`)
  }
}

function argumentsOf(
  fields: readonly { name: string; required: boolean; options?: string[] }[],
  { complete = {} }: { complete?: object },
  where: string,
): Map<string, Argument> {
  const sources = new Map<string, Source | undefined>(Object.entries(complete))
  const names = fields.map(({ name }) => name)
  for (const name of sources.keys()) assertAmong(name, names, `${where}: complete`)
  return new Map(
    fields.map(({ name, required, options }) => {
      const source = naming(`${where}: complete.${name}`, () => toFunction(sources.get(name)))
      return [name, { required, source, fromSchema: options && choices(options) }]
    }),
  )
}

function toFunction(source: Source | undefined): SourceFunction | undefined {
  if (source === undefined || typeof source === 'function') return source
  if (Array.isArray(source)) return choices(source)
  throw new TypeError('a source must be an array or a function. Wrap any other collection in choices().')
}

function assertAmong(name: string, names: readonly string[], where: string): void {
  if (names.includes(name)) return
  throw new TypeError(`${where}.${name} is not one of its arguments (${names.join(', ') || 'it has none'}).`)
}

function naming<T>(where: string, step: () => T): T {
  try {
    return step()
  } catch (cause) {
    throw new TypeError(`${where}: ${(cause as Error).message}`, { cause })
  }
}

import { invalidParams, quote } from '../../protocol/errors.ts'
import { readJson, writeJson } from '../../protocol/json.ts'
import { freezeJson } from '../../protocol/json-text.ts'
import type { Fields, ReadResourceResult, Resource } from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../../runtime/awaitable.ts'
import type { OptionNames } from '../../runtime/options.ts'
import { fieldsOf } from '../../schema/fields.ts'
import { type CompiledInput, compileInput, type Schema } from '../../schema/schema.ts'
import { parseTemplate, type UriTemplate, type Variables, type VariablesOf } from '../../uri-template/template.ts'
import { partsOf, toContents, wholeResult } from '../content.ts'
import { NotFound } from '../errors.ts'
import type { Exchange } from '../exchange.ts'
import { scoped } from '../scope.ts'
import { checkCache, checkDeclaration, describedBy, ITEM_OPTIONS, naming } from './checks.ts'
import { argumentsAmong, assertAmong, completerFor, type SourceMap, sourcesOf } from './completion.ts'
import type { ArgumentsOf, ListedResource, ResourceHandler, ResourceOptions } from './declarations.ts'
import { perList } from './lists.ts'
import type { Item } from './provider.ts'
import { type Acceptor, acceptorFor } from './suggested-arguments.ts'
import { withoutTitles } from './titled-uri.ts'

const OPTIONS: OptionNames<ResourceOptions> = {
  ...ITEM_OPTIONS,
  name: true,
  mimeType: true,
  size: true,
  annotations: true,
  cache: true,
  input: true,
  complete: true,
  list: true,
}

/** A template that `defineResource` made. */
export interface TemplateItem extends Item<'template'> {
  /** The resource at a URI, for a provider's `find`; or `undefined` if the URI does not match. */
  at(uri: string): Item<'resource'> | undefined
}

/** The same, with what the registry's own provider needs to index and list it. */
export interface DeclaredTemplate extends TemplateItem {
  readonly template: UriTemplate
  readonly sources: SourceMap
  /** Like `at`, for a URI that has been matched already. */
  matched(uri: string, variables: Variables): Item<'resource'>
  readonly list: ((ex: Exchange) => Awaitable<readonly Item[]>) | undefined
}

type Defined<Uri extends string> = string extends Uri
  ? Item<'resource'> | TemplateItem
  : Uri extends `${string}{${string}`
    ? TemplateItem
    : Item<'resource'>

/** Makes a resource, or a template, for a provider or a transform to offer. It takes what `registry.resource` takes. */
export function defineResource<Uri extends string, Input extends Schema | undefined = undefined>(
  uri: Uri,
  options: ResourceOptions<VariablesOf<Uri>, Input>,
  handler: ResourceHandler<Input extends Schema ? ArgumentsOf<Input> : VariablesOf<Uri>>,
): Defined<Uri> {
  const where = checkDeclaration('resource', uri, options, handler, OPTIONS)
  checkCache(options.cache, where)
  const define = /[{}]/.test(uri) ? defineTemplate : defineFixed
  return define(uri, { ...options } as ResourceOptions, handler as ResourceHandler<Fields>, where) as Defined<Uri>
}

function defineFixed(
  uri: string,
  options: ResourceOptions,
  handler: ResourceHandler<Fields>,
  where: string,
): Item<'resource'> {
  if (!/^[a-z][a-z\d+.-]*:/i.test(uri)) {
    throw new TypeError(`${where}: a resource needs a URI with a scheme, such as "docs://${uri}".`)
  }
  if (options.list) throw new TypeError(`${where}: only a template, which has {variables}, takes "list".`)
  const { name = uri, size, mimeType, visible, scopes, statelessAnswers } = options
  const { read, complete } = readerFor(
    uri,
    [],
    options.input && compileInput(options.input, where),
    options,
    handler,
    where,
  )
  return {
    entry: { name, uri, size, ...describedBy(options, where), mimeType },
    visible,
    scopes,
    statelessAnswers,
    complete,
    run: (_args, ex) => read(uri, {}, ex),
  }
}

function defineTemplate(
  text: string,
  options: ResourceOptions,
  handler: ResourceHandler<Fields>,
  where: string,
): DeclaredTemplate {
  const input = options.input && compileInput(options.input, where)
  const validated = input ? fieldsOf(input.json).map(({ name }) => name) : []
  const template = naming(where, () => parseTemplate(text, validated))
  const { name = text, mimeType, list, visible, scopes, statelessAnswers } = options
  if (list !== undefined && typeof list !== 'function')
    throw new TypeError(`${where}: "list" must be a function of ex.`)
  const { read, complete, sources, acceptor } = readerFor(text, template.variables, input, options, handler, where)
  const entry = { name, uriTemplate: text, ...describedBy(options, where), mimeType }
  const resource = (
    entry: Resource,
    run: Item<'resource'>['run'],
    resolveUri?: Item['resolveUri'],
  ): Item<'resource'> => ({
    entry,
    run,
    resolveUri,
    visible,
    scopes,
    statelessAnswers,
    complete,
  })

  // Every read makes one, and spelling the fields out is much quicker than a spread.
  const { title, description, icons, annotations, _meta } = entry
  function matched(uri: string, variables: Variables): Item<'resource'> {
    const own = { name, uri, uriTemplate: text, title, description, icons, annotations, mimeType, _meta }
    const run: Item<'resource'>['run'] = (_args, ex) => read(uri, variables, ex)
    if (!acceptor.isStrict) return resource(own, run)
    return resource(own, run, (ex) =>
      andThen(acceptor.resolve(variables, ex), (resolved) =>
        resolved === variables ? uri : template.expand(resolved as Variables),
      ),
    )
  }

  const at = (uri: string): Item<'resource'> | undefined => refusingBadUris(() => resourceAt(uri))

  function resourceAt(given: string): Item<'resource'> | undefined {
    const uri = withoutTitles(given, (marked) => {
      const variables = template.match(marked)
      return variables && { template, variables, hasSource: (name) => sources.has(name) }
    })
    const variables = template.match(uri)
    return variables && matched(uri, variables)
  }

  function listed(given: ListedResource): Item {
    const uri: unknown = given?.uri
    if (typeof uri !== 'string') throw new TypeError(`${where}: "list" gave ${quote(given)}, which has no "uri".`)
    const copy = readJson(writeJson({ mimeType, ...given, name: given.name ?? uri })) as Resource
    return resource(freezeJson(copy), (args, ex) => (at(uri) ?? unreadable()).run(args, ex))
  }

  const toItems = perList((all: readonly ListedResource[]) => Object.freeze(all.map(listed)))
  return {
    entry,
    visible,
    scopes,
    complete,
    resolveArguments: sources.size > 0 ? acceptor.resolve : undefined,
    template,
    sources,
    matched,
    at,
    list: list && ((ex) => andThen(adopt(list(ex)), toItems)),
    run: unreadable,
  }
}

function unreadable(): never {
  throw new NotFound()
}

/** A variable with a bad escape or a climbing path is the caller's mistake. */
export function refusingBadUris<T>(match: () => T): T {
  try {
    return match()
  } catch (error) {
    throw error instanceof URIError ? invalidParams(error.message) : error
  }
}

interface Reader extends Pick<Item, 'complete'> {
  readonly acceptor: Acceptor
  readonly sources: SourceMap
  read(uri: string, variables: Fields, ex: Exchange): Awaitable<ReadResourceResult>
}

/** How a fixed resource or a template is read and completed. */
function readerFor(
  key: string,
  variables: readonly string[],
  input: CompiledInput | undefined,
  options: ResourceOptions,
  handler: ResourceHandler<Fields>,
  where: string,
): Reader {
  const { mimeType, cache, timeoutMs } = options
  const known = input ? fieldsOf(input.json) : []
  for (const field of known) assertAmong(field.name, variables, `${where}: input`)
  const fields = variables.map((name) => known.find((field) => field.name === name) ?? { name })
  const declared = argumentsAmong(fields)
  const sources = sourcesOf(options.complete, declared, where)
  const acceptor = acceptorFor(input, declared, sources)

  function toResult(value: unknown, uri: string): ReadResourceResult {
    if (value === undefined) throw new NotFound()
    const whole = wholeResult(value, 'contents') as ReadResourceResult | undefined
    const result = whole ?? { contents: partsOf(value).map((part) => toContents(part, uri, mimeType)) }
    return cache ? { ttlMs: cache.ttlMs, cacheScope: cache.scope ?? 'private', ...result } : result
  }

  return {
    acceptor,
    sources,
    complete: completerFor(declared, sources, { type: 'ref/resource', uri: key }),
    read: (uri, given, ex) =>
      // Titles have come off the URI already.
      andThen(acceptor.accept(given, ex, []), (valid) => {
        if (valid.problem !== undefined) throw invalidParams(`Invalid variables for "${key}": ${valid.problem}`)
        const value = scoped(ex)
          .reading(uri)
          .callHandler(handler, valid.value as Fields, timeoutMs)
        return andThen(value, (value) => toResult(value, uri))
      }),
  }
}

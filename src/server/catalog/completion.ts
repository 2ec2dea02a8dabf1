// How a declared item completes its arguments: from their own source, else the registry's handler, else their schema.
import { choices } from '../../completion/choices.ts'
import { suggestionFor } from '../../completion/entries.ts'
import { bareValue, isTitledValue, titledText } from '../../protocol/titled-text.ts'
import {
  type CompleteResult,
  type CompletionRef,
  MAX_COMPLETION_VALUES,
  SUGGESTIONS,
  type TitledValue,
} from '../../protocol/types.ts'
import { adopt, andThen } from '../../runtime/awaitable.ts'
import { scoped } from '../scope.ts'
import { naming } from './checks.ts'
import type { Source, SourceFunction, Suggestions } from './declarations.ts'
import type { Item } from './provider.ts'

/** An argument of a tool or prompt, or a variable of a template. */
export interface Argument {
  readonly name: string
  /** The keys that lead to a nested field. */
  readonly path?: readonly string[] | undefined
  /** The values that its schema lists. */
  readonly options?: string[] | undefined
  /** `false` for a field that takes only numbers or booleans. */
  readonly takesText?: boolean | undefined
}

/** The arguments of one item. A tool's are looked up on demand, because most tools are never completed. */
export interface Arguments {
  names(): readonly string[]
  find(name: string): Argument | undefined
}

export type SourceMap = ReadonlyMap<string, SourceFunction>

const NO_SOURCES: SourceMap = new Map()

export function argumentsAmong(fields: readonly Argument[]): Arguments {
  const byName = new Map(fields.map((field) => [field.name, field]))
  return { names: () => [...byName.keys()], find: (name) => byName.get(name) }
}

/** Checks a declaration's `complete` option. `where` names the item in errors. */
export function sourcesOf(given: object | undefined, declared: Arguments, where: string): SourceMap {
  if (given === undefined) return NO_SOURCES
  const sources = new Map<string, SourceFunction>()
  for (const [name, source] of Object.entries(given ?? {})) {
    if (!declared.find(name)) assertAmong(name, declared.names(), `${where}: complete`)
    const suggest = naming(`${where}: complete.${name}`, () => toFunction(source))
    if (suggest) sources.set(name, suggest)
  }
  return sources
}

/** Makes an item's `complete`. The registry's handler is asked only for an item with a `ref`, which a tool lacks. */
export function completerFor(
  declared: Arguments,
  sources: SourceMap,
  ref?: CompletionRef,
): NonNullable<Item['complete']> {
  let fromSchema: Map<string, SourceFunction | undefined> | undefined

  function schemaSource({ name, path, options }: Argument): SourceFunction | undefined {
    // A recursive schema has no end of nested names, so only those at the top are kept.
    if (path && path.length > 1) return toFunction(options)
    fromSchema ??= new Map()
    if (!fromSchema.has(name)) fromSchema.set(name, toFunction(options))
    return fromSchema.get(name)
  }

  return ({ argument: { name, value }, context }, ex) => {
    const field = declared.find(name)
    if (!field) return toResult(undefined)
    const handler = ref && scoped(ex).scope.hooks.completionHandler
    const bare = (name: string, text: string): string => (handler || sources.has(name) ? bareValue(text) : text)
    const known: [string, string][] = []
    for (const other of Object.keys(context.arguments)) {
      if (declared.find(other)) known.push([other, bare(other, context.arguments[other] as string)])
    }
    const filled =
      known.length > 0 ? Object.fromEntries(known.filter(([other, text]) => other !== name && text !== '')) : {}
    const typed = bare(name, value)

    const source = sources.get(name)
    if (source) return andThen(adopt(source(typed, filled, ex)), toResult)
    const handled =
      ref && handler?.({ ref, argument: { name, value: typed }, context: { arguments: Object.fromEntries(known) } }, ex)
    return andThen(adopt(handled), (suggestions) =>
      andThen(adopt(suggestions ?? schemaSource(field)?.(typed, filled, ex)), (found) =>
        toResult(found, handler !== undefined),
      ),
    )
  }
}

/** Whether a declaration's `complete` option gives any argument a source. */
export function hasSources(complete: object | undefined): boolean {
  return complete !== undefined && Object.values(complete).some(Boolean)
}

export function assertAmong(name: string, names: readonly string[], where: string): void {
  if (names.includes(name)) return
  throw new TypeError(`${where}.${name} is not one of its arguments (${names.join(', ') || 'it has none'}).`)
}

function toFunction(source: Source | undefined): SourceFunction | undefined {
  if (source === undefined || typeof source === 'function') return source
  if (Array.isArray(source)) return choices(source)
  throw new TypeError('a source must be an array or a function. Wrap any other collection in choices().')
}

/** `isDecoded` is false for an argument with no source, whose values reach the handler just as they are suggested. */
function toResult(given: Suggestions | undefined, isDecoded = true): CompleteResult {
  const suggestions = given ?? []
  const { values, total, hasMore } = Array.isArray(suggestions)
    ? { values: suggestions, total: suggestions.length, hasMore: false }
    : (suggestions as Exclude<Suggestions, readonly unknown[]>)
  const sent: (string | TitledValue)[] | undefined = Array.isArray(values)
    ? values.slice(0, MAX_COMPLETION_VALUES)
    : undefined
  if (!sent?.every((suggestion) => typeof suggestion === 'string' || isTitledValue(suggestion))) {
    throw new TypeError(
      'A completion source must return an array of strings or of { value, title, description }, or { values } with one.',
    )
  }
  if (total !== undefined && !(Number.isSafeInteger(total) && total >= 0)) {
    throw new TypeError(`A completion's total must be a whole number, not the ${typeof total} ${total}.`)
  }
  const texts = isDecoded ? sent.map(textOf) : (sent as string[])
  const completion = {
    values: texts,
    total,
    hasMore: Boolean(hasMore) || Math.max(values.length, total ?? 0) > sent.length,
  }
  if (texts.every((text, index) => text === sent[index])) return { completion }
  // A function may return whole rows, of which only the value, the title and the description go out.
  const parts = sent.map(suggestionFor).map((one) => (typeof one === 'string' ? { value: one } : one))
  return { completion, _meta: { [SUGGESTIONS]: parts } }
}

function textOf(suggestion: string | TitledValue): string {
  return typeof suggestion === 'string' ? titledText(suggestion) : titledText(suggestion.value, suggestion.title)
}

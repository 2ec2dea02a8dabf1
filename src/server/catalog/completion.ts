// How a declared item completes its arguments: from their own source, else the registry's handler, else their schema.
import { choices } from '../../completion/choices.ts'
import {
  type CompleteResult,
  type Completion,
  type CompletionRef,
  MAX_COMPLETION_VALUES,
} from '../../protocol/types.ts'
import { adopt, andThen } from '../../runtime/awaitable.ts'
import { scoped } from '../scope.ts'
import { naming } from './checks.ts'
import type { Source, SourceFunction, Suggestions } from './declarations.ts'
import type { Item } from './provider.ts'

/** An argument of a prompt, or a variable of a template. `options` are the values that its schema lists. */
export interface Argument {
  readonly name: string
  readonly options?: string[] | undefined
}

/** Makes an item's `complete`. `where` names the item in errors. */
export function completerFor(
  ref: CompletionRef,
  fields: readonly Argument[],
  given: object | undefined,
  where: string,
): NonNullable<Item['complete']> {
  const sources = new Map<string, Source | undefined>(Object.entries(given ?? {}))
  const names = fields.map(({ name }) => name)
  for (const name of sources.keys()) assertAmong(name, names, `${where}: complete`)
  const declared = new Map(
    fields.map(({ name, options }) => {
      const source = naming(`${where}: complete.${name}`, () => toFunction(sources.get(name)))
      return [name, { source, fromSchema: toFunction(options) }]
    }),
  )

  return ({ argument, context }, ex) => {
    const field = declared.get(argument.name)
    if (!field) return toResult(undefined)
    const filled = pick(
      context.arguments,
      (name, value) => declared.has(name) && name !== argument.name && value !== '',
    )
    if (field.source) return andThen(adopt(field.source(argument.value, filled, ex)), toResult)

    const known = { arguments: pick(context.arguments, (name) => declared.has(name)) }
    const handled = scoped(ex).scope.hooks.completionHandler?.({ ref, argument, context: known }, ex)
    return andThen(adopt(handled), (suggestions) =>
      andThen(adopt(suggestions ?? field.fromSchema?.(argument.value, filled, ex)), toResult),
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

function pick(given: Record<string, string>, keep: (name: string, value: string) => boolean): Record<string, string> {
  const picked: Record<string, string> = {}
  for (const name in given) if (keep(name, given[name] as string)) picked[name] = given[name] as string
  return picked
}

function toResult(given: Suggestions | undefined): CompleteResult {
  const suggestions = given ?? []
  const { values, total, hasMore } = Array.isArray(suggestions)
    ? { values: suggestions, total: suggestions.length, hasMore: false }
    : (suggestions as Completion)
  const sent = Array.isArray(values) ? values.slice(0, MAX_COMPLETION_VALUES) : undefined
  if (!sent?.every((value) => typeof value === 'string')) {
    throw new TypeError('A completion source must return an array of strings, or { values } with one.')
  }
  if (total !== undefined && !(Number.isSafeInteger(total) && total >= 0)) {
    throw new TypeError(`A completion's total must be a whole number, not the ${typeof total} ${total}.`)
  }
  return {
    completion: { values: sent, total, hasMore: Boolean(hasMore) || Math.max(values.length, total ?? 0) > sent.length },
  }
}

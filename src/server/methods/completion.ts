import { invalidParams, quote } from '../../protocol/errors.ts'
import {
  type CompleteParams,
  type Completion,
  type CompletionRef,
  type Fields,
  MAX_COMPLETION_VALUES,
} from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../../runtime/awaitable.ts'
import type { Call } from '../call.ts'
import { requireScopes } from '../catalog/catalog.ts'
import type { Suggestions } from '../catalog/declarations.ts'
import type { ResourceItem } from '../catalog/item.ts'
import { type Method, objectParam, stringParam, usable } from './method.ts'

export const complete: Method = {
  run(params, call) {
    return andThen(suggest(readParams(params), call), (suggestions) => ({
      completion: toCompletion(suggestions ?? []),
    }))
  },
}

function readParams(params: Fields): CompleteParams {
  const argument = objectParam(params, 'argument')
  const filled = objectParam(objectParam(params, 'context'), 'arguments', 'context.arguments')
  for (const name in filled) {
    if (typeof filled[name] !== 'string') throw invalidParams(`The context argument ${quote(name)} must be a string.`)
  }
  return {
    ref: readRef(objectParam(params, 'ref')),
    argument: {
      name: stringParam(argument, 'name', 'argument.name'),
      value: stringParam(argument, 'value', 'argument.value'),
    },
    context: { arguments: filled as Record<string, string> },
  }
}

function readRef(ref: Fields): CompletionRef {
  if (ref.type === 'ref/prompt') return { type: ref.type, name: stringParam(ref, 'name', 'ref.name') }
  if (ref.type === 'ref/resource') return { type: ref.type, uri: stringParam(ref, 'uri', 'ref.uri') }
  throw invalidParams('params.ref.type must be "ref/prompt" or "ref/resource".')
}

function suggest({ ref, argument, context }: CompleteParams, call: Call): Awaitable<Suggestions | undefined> {
  const { catalog, limits, completionRate } = call.core
  if (!catalog.capabilities.has('completions')) return undefined
  completionRate.take(call.rateKey)
  if (argument.value.length > limits.completionChars) {
    throw invalidParams(`The text to complete is longer than limits.completionChars (${limits.completionChars}).`)
  }
  const item =
    ref.type === 'ref/prompt' ? usable('prompt', catalog.prompt, ref.name, call) : usableTemplate(ref.uri, call)
  const declared = item.arguments.get(argument.name)
  if (!declared) return undefined

  const filled = pick(
    context.arguments,
    (name, value) => item.arguments.has(name) && name !== argument.name && value !== '',
  )
  if (declared.source) return adopt(declared.source(argument.value, filled, call.exchange))

  const handled = catalog.completionHandler?.(
    {
      ref: ref.type === 'ref/prompt' ? ref : { type: ref.type, uri: item.key },
      argument,
      context: { arguments: pick(context.arguments, (name) => item.arguments.has(name)) },
    },
    call.exchange,
  )
  return andThen(
    adopt(handled),
    (handled) => handled ?? adopt(declared.fromSchema?.(argument.value, filled, call.exchange)),
  )
}

/** Hosts name a template by its text, or by a URI made from it. */
function usableTemplate(uri: string, { core: { catalog }, principal }: Call): ResourceItem {
  const item = catalog.find(catalog.template, uri, principal) ?? catalog.findResource(uri, principal)?.item
  if (!item) throw invalidParams(`Unknown resource template ${quote(uri)}.`)
  requireScopes(item.options, principal)
  return item
}

function pick(given: Record<string, string>, keep: (name: string, value: string) => boolean): Record<string, string> {
  const picked: Record<string, string> = {}
  for (const name in given) if (keep(name, given[name] as string)) picked[name] = given[name] as string
  return picked
}

function toCompletion(suggestions: Suggestions): Completion {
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
  return { values: sent, total, hasMore: Boolean(hasMore) || Math.max(values.length, total ?? 0) > sent.length }
}

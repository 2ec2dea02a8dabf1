// Reads what a server says about completion, with the parts that Pipit's servers add in `_meta`.
import { isObject } from '../protocol/messages.ts'
import { bareValue, isTitledValue, titledText } from '../protocol/titled-text.ts'
import {
  COMPLETES,
  type CompleteResult,
  type Fields,
  SUGGESTIONS,
  type TitledValue,
  type Tool,
} from '../protocol/types.ts'
import { invalidResponse } from './errors.ts'

/** The arguments of a tool that have a completion source. Only Pipit's servers list any. */
export function completedArguments({ _meta }: Pick<Tool, '_meta'>): string[] {
  const names = _meta?.[COMPLETES]
  return Array.isArray(names) ? names.filter((name) => typeof name === 'string') : []
}

/**
 * The bare value of each suggestion, with its title and description where it has them.
 *
 * @example
 * suggestionsOf(await client.complete(ref, argument)) // [{ value: 'c_1', title: 'Acme Corp' }, { value: 'c_2' }]
 */
export function suggestionsOf(result: Pick<CompleteResult, 'completion' | '_meta'>): TitledValue[] {
  const { values, suggestions } = result.completion
  return (
    partsOf(values, suggestions ?? result._meta?.[SUGGESTIONS]) ?? values.map((value) => ({ value: String(value) }))
  )
}

/** Checks a server's completion, and gives it the `suggestions` that came in `_meta`. */
export function readCompletion(result: Fields): CompleteResult {
  const { suggestions: _unchecked, ...completion } = isObject(result.completion) ? result.completion : ({} as Fields)
  const values = completion.values === null ? [] : completion.values
  if (!Array.isArray(values)) {
    throw invalidResponse('The result of completion/complete needs "completion.values", a list.')
  }
  const suggestions = partsOf(values, isObject(result._meta) && result._meta[SUGGESTIONS])
  return { ...result, completion: { ...completion, values, ...(suggestions && { suggestions }) } }
}

/** Middleware may drop or reorder values and leave `_meta` as it was, so each value is given the parts that spell it. */
function partsOf(values: readonly unknown[], sent: unknown): TitledValue[] | undefined {
  if (!Array.isArray(sent)) return undefined
  const byText = new Map(sent.filter(isTitledValue).map((parts) => [titledText(parts.value, parts.title), parts]))
  return values.map(String).map((text) => byText.get(text) ?? { value: bareValue(text) })
}

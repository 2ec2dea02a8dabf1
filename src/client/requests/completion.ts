import { isObject } from '../../protocol/messages.ts'
import { type CompleteResult, type Fields, SUGGESTIONS } from '../../protocol/types.ts'
import { invalidResponse } from '../errors.ts'

/** Checks a server's completion, and gives it the `suggestions` that a Pipit server sends in `_meta`. */
export function readCompletion(result: Fields): CompleteResult {
  const { suggestions: _unchecked, ...completion } = isObject(result.completion) ? result.completion : ({} as Fields)
  const values = completion.values === null ? [] : completion.values
  if (!Array.isArray(values)) {
    throw invalidResponse('The result of completion/complete needs "completion.values", a list.')
  }
  const suggestions = isObject(result._meta) ? result._meta[SUGGESTIONS] : undefined
  // Middleware that drops some of the values leaves parts that no longer line up with them.
  const hasParts =
    Array.isArray(suggestions) && suggestions.length === values.length && suggestions.every(isTitledValue)
  return { ...result, completion: { ...completion, values, ...(hasParts && { suggestions }) } }
}

function isTitledValue(parts: unknown): boolean {
  return (
    isObject(parts) &&
    [parts.value, parts.title ?? '', parts.description ?? ''].every((part) => typeof part === 'string')
  )
}

import { invalidParams } from '../../protocol/errors.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../../runtime/awaitable.ts'
import type { Validation } from '../../schema/schema.ts'
import type { Call } from '../call.ts'
import type { PromptItem } from '../catalog/item.ts'
import { partsOf, toPromptMessage, wholeResult } from '../content.ts'
import { downgradePromptResult } from '../legacy/translate.ts'
import { type Method, objectParam, stringParam, usable } from './method.ts'

function target(params: Fields, call: Call): PromptItem {
  return usable('prompt', call.core.catalog.prompt, stringParam(params, 'name'), call)
}

export const getPrompt: Method = {
  capability: 'prompts',
  target,
  downgrade: downgradePromptResult,
  run(params, call) {
    const prompt = target(params, call)
    return andThen(validate(prompt, objectParam(params, 'arguments')), (input) => {
      if (input.problem !== undefined) {
        throw invalidParams(`Invalid arguments for prompt "${prompt.key}": ${input.problem}`)
      }
      return andThen(adopt(call.handle(prompt, input.value as Fields)), (value) => {
        const whole = wholeResult(value, 'messages')
        if (whole) return whole
        const messages = partsOf(value).map((part) => toPromptMessage(part, 'user'))
        return { description: prompt.options.description, messages }
      })
    })
  },
}

/** Hosts send an empty string for a field that was left blank. For an optional argument, that is no value. */
function validate(prompt: PromptItem, args: Fields): Awaitable<Validation> {
  const isBlank = (name: string): boolean => args[name] === '' && prompt.arguments.get(name)?.required === false
  if (!Object.keys(args).some(isBlank)) return prompt.input.validate(args)
  return prompt.input.validate(Object.fromEntries(Object.entries(args).filter(([name]) => !isBlank(name))))
}

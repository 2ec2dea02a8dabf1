// What happens to arguments that have a source, before their schema sees them: titles come off, and strict ones are checked.
import { bareValue } from '../../protocol/titled-text.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { CompiledInput, Validation } from '../../schema/schema.ts'
import type { Exchange } from '../exchange.ts'
import type { Argument, Arguments, SourceMap } from './completion.ts'
import { draftOf } from './slots.ts'
import { strictCheckFor } from './strict.ts'

/** Validates a request's arguments. `titled` names those that may hold a titled suggestion. */
export type Accept = (args: Fields, ex: Exchange, titled: Iterable<string>) => Awaitable<Validation>

export function acceptorFor(input: CompiledInput | undefined, declared: Arguments, sources: SourceMap): Accept {
  const sourced = new Map([...sources.keys()].map((name) => [name, declared.find(name)]))
  const checkStrict = strictCheckFor(declared, sources, input?.json)
  const validate = (args: Fields): Awaitable<Validation> => (input ? input.validate(args) : { value: args })

  return (given, ex, titled) => {
    // A list or an object that came as JSON text is opened first, so that its members are seen.
    const draft = draftOf(input ? input.parseText(given) : given)
    for (const name of titled) {
      for (const { read, fill } of draft.slotsOf((sourced.get(name) ?? declared.find(name)) as Argument)) {
        const text = read()
        if (typeof text === 'string') fill(bareValue(text))
      }
    }
    return andThen(checkStrict?.(draft, ex), (problem) => (problem === undefined ? validate(draft.args) : { problem }))
  }
}

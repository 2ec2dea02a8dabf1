// What happens to arguments that have a source, before their schema sees them: titles come off, and strict ones are checked.
import { bareValue } from '../../protocol/titled-text.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { CompiledInput, Validation } from '../../schema/schema.ts'
import type { Exchange } from '../exchange.ts'
import type { Argument, Arguments, SourceMap } from './completion.ts'
import { draftOf } from './slots.ts'
import { strictCheckFor } from './strict.ts'

/** Validates a request's arguments. `titled` are those that may hold a titled suggestion; by default, those with a source. */
export type Accept = (args: Fields, ex: Exchange, titled?: readonly Argument[]) => Awaitable<Validation>

export function acceptorFor(input: CompiledInput | undefined, declared: Arguments, sources: SourceMap): Accept {
  const sourced = [...sources.keys()].map((name) => declared.find(name) as Argument)
  const checkStrict = strictCheckFor(declared, sources, input?.json)
  const validate = (args: Fields): Awaitable<Validation> => (input ? input.validate(args) : { value: args })

  return (given, ex, titled = sourced) => {
    if (!checkStrict && !titled.some(({ name, path }) => mayHoldTitle(given[path?.[0] ?? name]))) return validate(given)
    // A list or an object that came as JSON text is opened first, so that its members are seen.
    const draft = draftOf(input ? input.parseText(given) : given)
    for (const argument of titled) {
      for (const { read, fill } of draft.slotsOf(argument)) {
        const text = read()
        if (typeof text === 'string') fill(bareValue(text))
      }
    }
    return andThen(checkStrict?.(draft, ex), (problem) => (problem === undefined ? validate(draft.args) : { problem }))
  }
}

/** JSON text may spell a title's bracket as an escape. */
function mayHoldTitle(value: unknown): boolean {
  return typeof value === 'string' ? /⟦|\\u27e6/i.test(value) : typeof value === 'object'
}

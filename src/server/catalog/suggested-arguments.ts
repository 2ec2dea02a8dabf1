// What happens to arguments that have a source, before their schema sees them: titles come off, and strict ones are checked.
import { bareValue, titledText } from '../../protocol/titled-text.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { CompiledInput, Validation } from '../../schema/schema.ts'
import type { Exchange } from '../exchange.ts'
import type { Argument, Arguments, SourceMap } from './completion.ts'
import { type Draft, draftOf, type Slot } from './slots.ts'
import { strictCheckFor } from './strict.ts'

/** In both methods, `titled` are the arguments that may hold a titled suggestion; by default, those with a source. */
export interface Acceptor {
  readonly isStrict: boolean
  /** Validates a request's arguments. */
  accept(args: Fields, ex: Exchange, titled?: readonly Argument[]): Awaitable<Validation>
  /** The arguments as `accept` would give them to the schema, or the same object if it would change none. */
  resolve(args: Fields, ex: Exchange, titled?: readonly Argument[]): Awaitable<Fields>
}

export function acceptorFor(input: CompiledInput | undefined, declared: Arguments, sources: SourceMap): Acceptor {
  const sourced = [...sources.keys()].map((name) => declared.find(name) as Argument)
  const checkStrict = strictCheckFor(declared, sources, input?.json)
  const validate = (args: Fields): Awaitable<Validation> => (input ? input.validate(args) : { value: args })

  /** Gives no draft where there is neither a title to remove nor a strict source, so that nothing is copied. */
  function draftFor(given: Fields, titled: readonly Argument[]): Draft | undefined {
    if (!checkStrict && !titled.some(({ name, path }) => mayHoldTitle(given[path?.[0] ?? name]))) return undefined
    // A list or an object that came as JSON text is opened first, so that its members are seen.
    return draftOf(input ? input.parseText(given) : given)
  }

  return {
    isStrict: checkStrict !== undefined,
    accept(given, ex, titled = sourced) {
      const draft = draftFor(given, titled)
      if (!draft) return validate(given)
      removeTitles(draft, titled)
      if (!checkStrict) return validate(draft.args)
      return checkStrict(draft, ex).then(({ problem }) => (problem === undefined ? validate(draft.args) : { problem }))
    },
    resolve(given, ex, titled = sourced) {
      const draft = draftFor(given, titled)
      if (!draft) return given
      const untitled = removeTitles(draft, titled)
      return andThen(checkStrict?.(draft, ex), (checked) => {
        // A value that looks like a titled suggestion stays wrapped, since `accept` is yet to unwrap it.
        for (const slot of titled.flatMap((argument) => draft.slotsOf(argument, hasMark)))
          slot.fill(titledText(slot.value as string))
        return [...untitled, ...(checked?.slots ?? [])].some(({ value, sent }) => value !== sent) ? draft.args : given
      })
    },
  }
}

/** Replaces each titled suggestion in the draft by its bare value. Gives the slots that may have changed. */
function removeTitles(draft: Draft, titled: readonly Argument[]): Slot[] {
  const slots = titled.flatMap((argument) => draft.slotsOf(argument, hasMark))
  for (const slot of slots) slot.fill(bareValue(slot.sent as string))
  return slots
}

function hasMark(value: unknown): boolean {
  return typeof value === 'string' && value.includes('⟦')
}

/** JSON text may spell a title's bracket as an escape. */
function mayHoldTitle(value: unknown): boolean {
  return typeof value === 'string' ? /⟦|\\u27e6/i.test(value) : typeof value === 'object'
}

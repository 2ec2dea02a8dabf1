import { inSteps, type Work } from '../runtime/work.ts'
import { addBit, type Bits, complement, createBits } from './bits.ts'
import type { Choice } from './entries.ts'
import { fold } from './fold.ts'

/** The other arguments, as far as they have been filled in. */
export type Filled = Readonly<Record<string, string | undefined>>

/** Every `when` of a list: by argument, then by the folded value it must have, the keys that wait for it. */
export type Conditions = Map<string, Map<string, number[]>>

/** Gives the keys on offer, or `undefined` when nothing filled in bears on the list. */
export type Narrow = (filled: Filled) => Bits | undefined

/** Records that a key is offered only while each argument in `when` is unfilled, or has the value given there. */
export function addCondition(conditions: Conditions, when: Readonly<Record<string, string>>, key: number): void {
  for (const [argument, value] of Object.entries(when)) {
    const byValue = conditions.get(argument) ?? new Map<string, number[]>()
    const folded = fold(value)
    const keys = byValue.get(folded) ?? []
    if (keys.length === 0) conditions.set(argument, byValue.set(folded, keys))
    keys.push(key)
  }
}

/** A text that is the same for two entries just if they are offered under the same conditions. */
export function conditionOf(entry: Choice): string {
  const when = typeof entry === 'string' ? [] : Object.entries(entry.when ?? {})
  return JSON.stringify(when.map(([argument, value]) => [argument, fold(value)]).sort())
}

/** Prepares the conditions on a list of `size` keys for asking. */
export function* compileConditions(conditions: Conditions, size: number): Work<Narrow> {
  const rules: { argument: string; byValue: Map<string, number[]>; unbound: Bits; longest: number }[] = []
  for (const [argument, byValue] of conditions) {
    const bound = createBits(size)
    let longest = 0
    for (const [value, keys] of byValue) {
      longest = Math.max(longest, value.length)
      yield* inSteps(0, keys.length, (from, to) => {
        for (let at = from; at < to; at++) addBit(bound, keys[at]!)
      })
    }
    rules.push({ argument, byValue, unbound: complement(bound, size), longest })
  }

  function offeredWith(values: readonly string[]): Bits | undefined {
    let offered: Bits | undefined
    for (const [place, { byValue, unbound }] of rules.entries()) {
      if (values[place] === '') continue
      const passing = unbound.slice()
      for (const key of byValue.get(values[place]!) ?? []) addBit(passing, key)
      if (offered) for (let word = 0; word < passing.length; word++) passing[word]! &= offered[word]!
      offered = passing
    }
    return offered
  }

  if (rules.length === 0) return () => undefined
  // The other arguments stay the same while a person types, and while the members of a list are checked.
  let last: { readonly values: readonly string[]; readonly offered: Bits | undefined } | undefined
  return (filled) => {
    const values = rules.map(({ argument, longest }) => {
      const given = filled[argument]
      // Another argument may be a whole document, whose start shows well enough that it is none of the values.
      return typeof given === 'string' ? fold(given.slice(0, longest * 8 + 1024)) : ''
    })
    if (!last?.values.every((value, place) => value === values[place])) last = { values, offered: offeredWith(values) }
    return last.offered
  }
}

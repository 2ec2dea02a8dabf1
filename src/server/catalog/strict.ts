// The check that an argument with a strict source is one of the values on offer to this caller.
import type { Choices, Suggestion } from '../../completion/choices.ts'
import type { Filled } from '../../completion/conditions.ts'
import { quote } from '../../protocol/errors.ts'
import { writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { entriesOf, type JsonSchema } from '../../schema/json-schema.ts'
import type { Exchange } from '../exchange.ts'
import type { Argument, Arguments, SourceMap } from './completion.ts'
import type { Draft, Slot } from './slots.ts'

interface StrictArgument extends Argument {
  readonly source: Choices
}

/** The values that an argument's slots stand for, or the first text that stands for none. */
type Verdict = { values: string[]; refused?: undefined } | { refused: string; nearest: Suggestion[] }

/** Replaces each strict argument in the draft by the value that it stands for, or says why it cannot. */
type StrictCheck = (draft: Draft, ex: Exchange) => Promise<string | undefined>

/** For one argument, with all its members. Folding megabytes of text would hold up every other request. */
const MOST_CHARACTERS = 100_000

/** Gives no check for an item with no strict source. */
export function strictCheckFor(declared: Arguments, sources: SourceMap, json?: JsonSchema): StrictCheck | undefined {
  const strict = [...sources]
    .filter(([, source]) => (source as Choices).strict === true)
    .map(([name, source]): StrictArgument => ({ ...(declared.find(name) as Argument), source: source as Choices }))
  if (strict.length === 0) return undefined
  // The handler will get the default of an argument that is left out, so `when` and `key` go by it too.
  const defaults = Object.fromEntries(entriesOf(json?.properties).map(([name, node]) => [name, Object(node).default]))

  /** The declared fields of an object as a source gets them in `filled`, but for those that are `unsettled`. */
  function filledBy(object: Fields, prefix: string, unsettled: ReadonlySet<string>): Filled {
    const filled: Record<string, string | undefined> = {}
    for (const [key, value] of Object.entries(object)) {
      const name = prefix + key
      if ((value ?? '') === '' || !declared.find(name)) continue
      if (isObject(value)) Object.assign(filled, filledBy(value, `${name}.`, unsettled))
      else filled[name] = unsettled.has(name) ? undefined : textOf(value)
    }
    return filled
  }

  async function judge(
    { name, path = [name], source }: StrictArgument,
    slots: readonly (Slot & { text: string })[],
    args: Fields,
    unsettled: ReadonlySet<string>,
    ex: Exchange,
  ): Promise<Verdict> {
    const shared = { ...filledBy(defaults, '', new Set()), ...filledBy(args, '', unsettled) }
    const prefix = `${path.slice(0, -1).join('.')}.`
    const values: string[] = []
    let filled = shared
    for (const [index, { text, owner }] of slots.entries()) {
      // Each object of a list has siblings of its own.
      if (owner !== (slots[index - 1]?.owner ?? args)) filled = { ...shared, ...filledBy(owner, prefix, unsettled) }
      const { value, nearest } = await source.resolve(text, filled, ex)
      if (value === undefined) return { refused: text, nearest }
      values.push(value)
    }
    return { values }
  }

  // One strict argument may choose another's list, in any order. So each sees only those that have passed, and all are
  // judged again until nothing changes.
  return async ({ args, slotsOf }, ex) => {
    const given = strict
      .map((argument) => ({
        argument,
        slots: slotsOf(argument).map((slot) => ({ ...slot, text: textOf(slot.read()) })),
      }))
      .filter(({ slots }) => slots.length > 0)
    const tooLong = given.find(
      ({ slots }) => slots.reduce((sum, { text }) => sum + text.length + 1, -1) > MOST_CHARACTERS,
    )
    if (tooLong) return `${tooLong.argument.name}: a strict argument takes at most ${MOST_CHARACTERS} characters.`

    const unsettled = new Set(given.map(({ argument }) => argument.name))
    const verdicts = new Map<string, Verdict>()
    for (let round = 0; round <= 2 * given.length; round++) {
      let hasChanged = false
      for (const { argument, slots } of given) {
        const { name } = argument
        const verdict = await judge(argument, slots, args, unsettled.add(name), ex)
        hasChanged ||= outcomeOf(verdict) !== outcomeOf(verdicts.get(name))
        verdicts.set(name, verdict)
        if (verdict.refused !== undefined) continue
        unsettled.delete(name)
        for (const [index, value] of verdict.values.entries()) slots[index]?.fill(value)
      }
      if (!hasChanged || given.length === 1) return refusalOf(verdicts)
    }
    return `${[...verdicts.keys()].join(', ')}: these values are not on offer together.`
  }
}

function textOf(value: unknown): string {
  return typeof value === 'object' ? writeJson(value) : String(value)
}

function outcomeOf(verdict: Verdict | undefined): string | undefined {
  return verdict && verdict.refused === undefined ? writeJson(verdict.values) : undefined
}

/** Where a refused argument has left another with nothing on offer, only the first is worth telling of. */
function refusalOf(verdicts: ReadonlyMap<string, Verdict>): string | undefined {
  const refusals = [...verdicts].flatMap(([name, verdict]) =>
    verdict.refused === undefined ? [] : { name, ...verdict },
  )
  if (refusals.length === 0) return undefined
  const helpful = refusals.filter(({ nearest }) => nearest.length > 0)
  return (helpful.length > 0 ? helpful : refusals)
    .map(({ name, refused, nearest }) => {
      const advice = nearest.length > 0 ? `The nearest are ${nearest.map(describe).join(', ')}.` : 'There are none.'
      return `${name}: ${quote(refused)} is not one of the values on offer. ${advice}`
    })
    .join(' ')
}

function describe(suggestion: Suggestion): string {
  if (typeof suggestion === 'string') return quote(suggestion)
  return suggestion.title ? `${quote(suggestion.value)} (titled ${quote(suggestion.title)})` : quote(suggestion.value)
}

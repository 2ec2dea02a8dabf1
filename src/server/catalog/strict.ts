// The check that an argument with a strict source is one of the values on offer to this caller.
import type { Choices, Suggestion } from '../../completion/choices.ts'
import type { Filled } from '../../completion/conditions.ts'
import { quote } from '../../protocol/errors.ts'
import { writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { pacer } from '../../runtime/work.ts'
import { entriesOf, type JsonSchema } from '../../schema/json-schema.ts'
import type { Exchange } from '../exchange.ts'
import type { Argument, Arguments, SourceMap } from './completion.ts'
import type { Draft, Slot } from './slots.ts'

interface StrictArgument extends Argument {
  readonly source: Choices
}

/** A strict argument of one request, with the text that each of its slots had at first. */
interface Given {
  readonly argument: StrictArgument
  readonly slots: readonly Slot[]
  readonly texts: readonly string[]
}

/** What the steps of one request's check share. */
interface Check {
  readonly args: Fields
  readonly ex: Exchange
  isDeclared(name: string): boolean
  pace(): Promise<void> | undefined
}

/** The values that an argument's slots stand for, or the first text that stands for none. */
type Verdict = { values: string[]; refused?: undefined } | { refused: string; nearest: Suggestion[] }

/** Fills the slots of the draft's strict arguments with the values that they stand for, or says why it cannot. */
type StrictCheck = (draft: Draft, ex: Exchange) => Promise<{ slots: readonly Slot[]; problem?: string | undefined }>

/** The bound on one argument, with all its members. Folding megabytes of text would hold up every other request. */
const MOST_CHARACTERS = 100_000

/** Makes the check of an item's strict arguments, or gives `undefined` if it has none. */
export function strictCheckFor(declared: Arguments, sources: SourceMap, json?: JsonSchema): StrictCheck | undefined {
  const strict = [...sources]
    .filter(([, source]) => (source as Choices).strict === true)
    .map(([name, source]): StrictArgument => ({ ...(declared.find(name) as Argument), source: source as Choices }))
  if (strict.length === 0) return undefined
  // The handler will get the default of an argument that is left out, so `when` and `key` go by it too.
  const defaults = Object.fromEntries(entriesOf(json?.properties).map(([name, node]) => [name, Object(node).default]))

  /** The declared fields of an object as a source gets them in `filled`, but for those that are `unsettled`. */
  async function filledBy(
    object: Fields,
    prefix: string,
    check: Check,
    unsettled?: ReadonlySet<string>,
  ): Promise<Filled> {
    const filled: Record<string, string | undefined> = {}
    for (const key of Object.keys(object)) {
      const [name, value] = [prefix + key, object[key]]
      if ((value ?? '') === '' || !check.isDeclared(name)) await check.pace()
      else if (isObject(value)) Object.assign(filled, await filledBy(value, `${name}.`, check, unsettled))
      else filled[name] = unsettled?.has(name) ? undefined : textOf(value)
    }
    return filled
  }

  async function judge(
    { argument, slots, texts }: Given,
    unsettled: ReadonlySet<string>,
    check: Check,
  ): Promise<Verdict> {
    const { name, path = [name], source } = argument
    const shared = { ...(await filledBy(defaults, '', check)), ...(await filledBy(check.args, '', check, unsettled)) }
    const prefix = `${path.slice(0, -1).join('.')}.`
    const values: string[] = []
    let filled = shared
    for (const [index, { owner }] of slots.entries()) {
      // Each object of a list has siblings of its own.
      if (owner !== (slots[index - 1]?.owner ?? check.args)) {
        filled = { ...shared, ...(await filledBy(owner, prefix, check, unsettled)) }
      }
      const text = texts[index] as string
      const { value, nearest } = await source.resolve(text, filled, check.ex)
      if (value === undefined) return { refused: text, nearest }
      values.push(value)
      await check.pace()
    }
    return { values }
  }

  // One strict argument may choose another's list, in any order. So each sees only those that have passed, and all are
  // judged again until nothing changes.
  async function settle(given: readonly Given[], check: Check): Promise<string | undefined> {
    const unsettled = new Set(given.map(({ argument }) => argument.name))
    const verdicts = new Map<string, Verdict>()
    for (let round = 0; round <= 2 * given.length; round++) {
      let hasChanged = false
      for (const one of given) {
        const { name } = one.argument
        const verdict = await judge(one, unsettled.add(name), check)
        hasChanged ||= outcomeOf(verdict) !== outcomeOf(verdicts.get(name))
        verdicts.set(name, verdict)
        if (verdict.refused !== undefined) continue
        unsettled.delete(name)
        for (const [index, value] of verdict.values.entries()) one.slots[index]?.fill(value)
      }
      if (!hasChanged || given.length === 1) return refusalOf(verdicts)
    }
    return `${[...verdicts.keys()].join(', ')}: these values are not on offer together.`
  }

  return async ({ args, slotsOf }, ex) => {
    const given: Given[] = []
    for (const argument of strict) {
      // Each member counts one character more, for the comma after it.
      let left = MOST_CHARACTERS + 1
      const slots = slotsOf(argument, (value) => {
        if (left >= 0) left -= textOf(value).length + 1
        return left >= 0
      })
      if (left < 0)
        return {
          slots: [],
          problem: `${argument.name}: a strict argument takes at most ${MOST_CHARACTERS} characters.`,
        }
      if (slots.length > 0) given.push({ argument, slots, texts: slots.map(({ value }) => textOf(value)) })
    }
    // The objects of a list have the same fields, which are looked up in the schema once.
    const known = new Set<string>()
    const isDeclared = (name: string): boolean => known.has(name) || Boolean(declared.find(name) && known.add(name))
    const problem = await settle(given, { args, ex, isDeclared, pace: pacer() })
    return { slots: given.flatMap(({ slots }) => slots), problem }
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

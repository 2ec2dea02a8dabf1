// What the person has typed, and the values that it stands for.
import { isObject } from '../../../protocol/messages.ts'
import { listOf } from '../../../schema/json-schema.ts'
import { messageOf, textOf } from '../text.ts'
import type { Control } from './controls.ts'

/** Text by a control's path. A choice is its JSON, and several are one a line. */
export type Draft = ReadonlyMap<string, string>

/** What is wrong, by a control's path. */
export type Problems = ReadonlyMap<string, string>

export interface Reading {
  values: Record<string, unknown>
  problems: Problems
}

export const REQUIRED = 'This is required.'

/** An empty control is left out, so that the server's default applies. */
export function read(controls: Control[], draft: Draft, problems = new Map<string, string>()): Reading {
  const entries = controls.flatMap((control): [string, unknown][] => {
    const { type, name, path, required } = control
    if (isEmpty(control, draft) && !(required && (type === 'group' || type === 'choices' || type === 'lines'))) {
      if (required && control.keywords.default === undefined) problems.set(path, REQUIRED)
      return required && control.keywords.default !== undefined ? [[name, control.keywords.default]] : []
    }
    if (type === 'group') return [[name, read(control.members, draft, problems).values]]
    try {
      return [[name, parse(control, draft.get(path) ?? '')]]
    } catch (error) {
      problems.set(path, messageOf(error))
      return []
    }
  })
  return { values: Object.fromEntries(entries), problems }
}

/** A draft with each control's default filled in. */
export function defaultsOf(controls: Control[]): Draft {
  return new Map(controls.map((control) => [control.path, defaultOf(control)]))
}

/** A control's default, as it would be typed. */
export function defaultOf({ type, keywords }: Control): string {
  const value = keywords.default
  if (value === undefined || value === null) return ''
  if (type === 'text') return textOf(value)
  if (type !== 'lines' && type !== 'choices') return JSON.stringify(value)
  return listOf(value)
    .map((item) => (type === 'lines' ? textOf(item) : JSON.stringify(item)))
    .join('\n')
}

/** A whole set of arguments, typed as JSON. */
export function parseArguments(text: string): Record<string, unknown> {
  const value = parseJson(text.trim() || '{}')
  if (!isObject(value)) throw new Error('The arguments must be one JSON object, in braces.')
  return value
}

function isEmpty({ type, path, members }: Control, draft: Draft): boolean {
  if (type === 'group') return members.every((member) => isEmpty(member, draft))
  const text = draft.get(path) ?? ''
  return (type === 'text' ? text : text.trim()) === ''
}

function parse({ type, keywords }: Control, typed: string): unknown {
  // Spaces count in free text alone.
  const text = (type === 'text' && !keywords.format) || type === 'lines' ? typed : typed.trim()
  if (type === 'text') {
    within([...text].length, keywords.minLength, keywords.maxLength, 'The length')
    if (keywords.format === 'email' && !/^[^\s@]+@[^\s@]+$/.test(text)) throw new Error('This is no email address.')
    if (keywords.format === 'uri' && !URL.canParse(text)) throw new Error('Give a whole URI, with its scheme.')
    return text
  }
  if (type === 'number') {
    const number = Number(text)
    if (!Number.isFinite(number)) throw new Error('Give a number, such as 12 or 0.5.')
    const isWhole = [keywords.type].flat().includes('integer')
    if (isWhole && !Number.isInteger(number)) throw new Error('Give a whole number.')
    refuseRounding(text)
    within(number, keywords.minimum, keywords.maximum, 'This')
    return number
  }
  if (type !== 'lines' && type !== 'choices') return parseJson(text)
  const lines = text.split('\n').filter((line) => line.trim())
  within(lines.length, keywords.minItems, keywords.maxItems, 'The number of items')
  return type === 'lines' ? lines : lines.map(parseJson)
}

function parseJson(text: string): unknown {
  refuseRounding(text.replace(/"(?:[^"\\]|\\.)*"/g, ''))
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new Error(`This is not valid JSON. ${messageOf(error)}`)
  }
}

/** An id that lost its last digits would name something else. */
function refuseRounding(numbers: string): void {
  const digits = numbers.match(/(?<![\d.])\d{16,}(?![\d.e])/gi)?.find((run) => !Number.isSafeInteger(Number(run)))
  if (digits) throw new Error(`${digits} has too many digits to be sent exactly as a number.`)
}

function within(amount: number, least: unknown, most: unknown, subject: string): void {
  if (typeof least === 'number' && amount < least) throw new Error(`${subject} must be at least ${least}.`)
  if (typeof most === 'number' && amount > most) throw new Error(`${subject} must be at most ${most}.`)
}

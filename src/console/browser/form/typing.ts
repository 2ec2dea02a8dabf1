// From what the person types to a value, and back. Text that no value stands for exactly is kept as it is.
import { readJson, writeJson } from '../../../index.ts'
import { writeIndentedJson } from '../../../protocol/json.ts'
import { isObject } from '../../../protocol/messages.ts'
import { messageOf, textOf } from '../text.ts'
import type { TypedShape } from './shape.ts'

const NUMBER = /^([+-]?)0*(\d+|(?=\.\d))(?:\.(\d*))?(e[+-]?\d+)?$/i
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]*)/gi
/** A list up to this length is shown on one line. */
const ONE_LINE_CHARS = 60

/** Typed text that is no value yet. It stays in the draft, so that no view drops it, and is a string in JSON. */
export class Unreadable {
  readonly text: string
  readonly problem: string

  constructor(text: string, problem: string) {
    this.text = text
    this.problem = problem
  }

  toJSON(): string {
    return this.text
  }
}

/** The value that `text` stands for, an `Unreadable`, or `undefined` for an empty input. */
export function valueOfText({ kind, keywords }: TypedShape, text: string): unknown {
  // Spaces count in free text alone.
  if (kind === 'text') return (keywords.format ? text.trim() : text) || undefined
  if (text.trim() === '') return undefined
  if (kind === 'lines') return text.split(/\r\n?|\n/).filter((line) => line.trim())
  try {
    return exactJson(kind === 'number' ? numberAsJson(text) : text)
  } catch (error) {
    return new Unreadable(text, messageOf(error))
  }
}

/** A value as it would be typed. */
export function textOfValue({ kind }: TypedShape, value: unknown): string {
  if (value === undefined) return ''
  if (value instanceof Unreadable) return value.text
  // A browser's inputs hold no carriage return.
  if (kind === 'text') return textOf(value).replaceAll('\r', '')
  if (kind === 'lines') return [value].flat().map(textOf).join('\n')
  const json = writeJson(value)
  return isObject(value) || json.length > ONE_LINE_CHARS ? writeIndentedJson(value) : json
}

function numberAsJson(text: string): string {
  const [found, sign, whole, fraction, exponent = ''] =
    NUMBER.exec(text.normalize('NFKC').replace('−', '-').trim()) ?? []
  if (!found) throw new Error('Give a number, such as 12 or 0.5.')
  return `${sign === '-' ? '-' : ''}${whole || 0}${fraction ? `.${fraction}` : ''}${exponent}`
}

/** Reads JSON, and refuses a number that would go out as another: an id that lost its last digits names something else. */
function exactJson(text: string): unknown {
  try {
    JSON.parse(text)
  } catch (error) {
    throw new Error(`This is not valid JSON. ${messageOf(error)}`)
  }
  for (const [, number] of text.matchAll(STRING_OR_NUMBER)) {
    if (number === undefined) continue
    const sent = writeJson(readJson(number))
    if (digitsOf(sent) !== digitsOf(number))
      throw new Error(`${number} cannot be sent exactly. The nearest is ${sent}.`)
  }
  return readJson(text)
}

/** A number's significant digits, which are the same however it is spelt. */
function digitsOf(number: string): string {
  return /[1-9](\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ''))?.[0] ?? ''
}

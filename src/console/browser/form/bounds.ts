// The mistakes that a form names before it sends. The server has the last word on all the rest.
import type { JsonSchema } from '../../../index.ts'

/** What the commonest keywords find wrong with a value, if anything. */
export function problemOf(keywords: JsonSchema, value: unknown): string | undefined {
  if (Array.isArray(value)) return outside(value.length, keywords.minItems, keywords.maxItems, 'The number of items')
  if (typeof value === 'string') {
    return (
      formatProblem(keywords.format, value) ??
      outside([...value].length, keywords.minLength, keywords.maxLength, 'The length')
    )
  }
  if (!isNumber(value)) return undefined
  if (keywords.type === 'integer' && !Number.isInteger(Number(value))) return 'Give a whole number.'
  return outside(value, keywords.minimum, keywords.maximum, 'This')
}

function formatProblem(format: unknown, text: string): string | undefined {
  if (format === 'email' && !/^[^\s@]+@[^\s@]+$/.test(text)) return 'This is no email address.'
  if (format === 'uri' && !URL.canParse(text)) return 'Give a whole URI, with its scheme.'
  if (format === 'date' && !isDate(text)) return 'Give a date that exists, as YYYY-MM-DD.'
  return undefined
}

/** `Date` takes 30 February for a day in March, so the date must also come back as it went in. */
function isDate(text: string): boolean {
  return new Date(`${text}T00:00Z`).toJSON()?.slice(0, 10) === text
}

function outside(amount: number | bigint, least: unknown, most: unknown, subject: string): string | undefined {
  if (isNumber(least) && amount < least) return `${subject} must be at least ${least}.`
  return isNumber(most) && amount > most ? `${subject} must be at most ${most}.` : undefined
}

function isNumber(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint'
}

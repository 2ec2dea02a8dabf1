// The keywords that apply to a value of any type.
import { canonical } from '../../../protocol/json.ts'
import { jsonTypeOf } from '../../json-schema.ts'
import type { Faults, Keyword } from '../check.ts'

const MOST_NAMED = 8

const type: Keyword = (schema) => {
  if (schema.type === undefined) return undefined
  const names = [...new Set([schema.type].flat())]
  const takesIntegers = names.includes('integer')
  const expected = names.map(canonical)
  return (value) => {
    const actual = jsonTypeOf(value)
    if (names.includes(actual)) return undefined
    if (takesIntegers && (Number.isInteger(value) || typeof value === 'bigint')) return undefined
    return [{ path: [], message: `expected ${expected.join(' or ')}, got "${actual}"`, expected }]
  }
}

/** The fault of a value that is none of those `expected`. */
export function noneOf(expected: readonly string[]): NonNullable<Faults> {
  const named = expected.slice(0, MOST_NAMED).join(' or ')
  return [{ path: [], message: `expected ${named}${expected.length > MOST_NAMED ? ' or …' : ''}`, expected }]
}

function among(values: unknown[]): ReturnType<Keyword> {
  const strings = new Set(values.filter((value) => typeof value === 'string'))
  const texts = new Set(values.map(canonical))
  const hasObjects = values.some((value) => typeof value === 'object' && value !== null)
  const faults = noneOf([...texts].slice(0, MOST_NAMED + 1))
  return (value, { budget }) => {
    if (typeof value === 'string') return strings.has(value) ? undefined : faults
    if (typeof value === 'object' && value !== null && !hasObjects) return faults
    const text = canonical(value)
    budget.spend(text.length)
    return texts.has(text) ? undefined : faults
  }
}

export const VALUE_KEYWORDS: Keyword[] = [
  type,
  (schema) => ('const' in schema ? among([schema.const]) : undefined),
  (schema) => (Array.isArray(schema.enum) ? among(schema.enum) : undefined),
]

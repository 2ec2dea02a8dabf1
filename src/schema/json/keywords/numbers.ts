import { Validator } from '@cfworker/json-schema'
import { type Keyword, numberOf, rule } from '../check.ts'

type Numeric = number | bigint

/** Exact decimal division is slow next to any other keyword. */
const STEPS_TO_DIVIDE = 30

function bound(keyword: string, words: string, holds: (value: Numeric, limit: Numeric) => boolean): Keyword<Numeric> {
  return (schema) => {
    const limit = numberOf(schema[keyword])
    return limit === undefined ? undefined : rule((value) => holds(value, limit), `must be ${words} ${limit}`)
  }
}

const multipleOf: Keyword<Numeric> = (schema) => {
  const divisor = numberOf(schema.multipleOf)
  if (divisor === undefined || divisor <= 0) return undefined
  // The library divides in decimal, where 0.3 is a multiple of 0.1.
  const decimal = new Validator({ multipleOf: Number(divisor) })
  const isWhole = (number: Numeric): boolean => typeof number === 'bigint' || Number.isSafeInteger(number)
  return rule((value, { budget }) => {
    if (isWhole(value) && isWhole(divisor)) return BigInt(value) % BigInt(divisor) === 0n
    budget.spend(STEPS_TO_DIVIDE)
    return decimal.validate(Number(value)).valid
  }, `must be a multiple of ${divisor}`)
}

export const NUMBER_KEYWORDS: Keyword<Numeric>[] = [
  bound('minimum', 'at least', (value, limit) => value >= limit),
  bound('maximum', 'at most', (value, limit) => value <= limit),
  bound('exclusiveMinimum', 'greater than', (value, limit) => value > limit),
  bound('exclusiveMaximum', 'less than', (value, limit) => value < limit),
  multipleOf,
]

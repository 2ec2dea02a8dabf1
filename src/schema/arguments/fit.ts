// Settles, before validation, the values that JSON leaves open to doubt: `null` for an optional field, and large integers.
// It cannot wait for a failure, because a library's coercion would turn `null` into 0 and round the integer.
import type { Path } from '../json-schema.ts'
import { type Issue, MOST_ISSUES, type Verdict } from '../problem.ts'
import type { Place } from './place.ts'

/** Text that `Number()` reads as an integer of more digits than a `number` is sure to hold. */
const LONG_INTEGER = /^\s*\+?(-?)0*([1-9]\d{15,1998})(?:\.0*)?\s*$/
const SHORTEST_LONG_INTEGER = 16
const LONGEST_INTEGER_TEXT = 2000
const SAFE_RANGE = `up to ±${Number.MAX_SAFE_INTEGER}`

/** What one walk through a value finds. */
export interface Survey {
  /** How many values it holds, at any depth. */
  count: number
  /** Whether it holds something that `fit` might change. */
  hasDoubts: boolean
}

export function survey(value: unknown, found: Survey = { count: 0, hasDoubts: false }): Survey {
  found.count++
  if (typeof value === 'string') found.hasDoubts ||= isLongInteger(value)
  else if (typeof value === 'number') found.hasDoubts ||= Math.abs(value) > Number.MAX_SAFE_INTEGER
  else if (typeof value === 'bigint' || value === null) found.hasDoubts = true
  else if (Array.isArray(value)) for (let index = 0; index < value.length; index++) survey(value[index], found)
  else if (typeof value === 'object') for (const key in value) survey((value as Record<string, unknown>)[key], found)
  return found
}

function isLongInteger(text: string): boolean {
  const isLongEnough = text.length >= SHORTEST_LONG_INTEGER && text.length <= LONGEST_INTEGER_TEXT
  return isLongEnough && text.charCodeAt(0) <= 0x39 && LONG_INTEGER.test(text)
}

/**
 * Gives `value` with each integer in the form that its place takes, or the issues with those that have no exact form there.
 * With `dropsNull`, a `null` that an optional field does not take is left out. What changes is copied first.
 */
export function fit(value: unknown, root: Place, dropsNull: boolean): Verdict {
  const issues: Issue[] = []
  const path: Path[number][] = []

  function refuse(message: string): void {
    if (issues.length <= MOST_ISSUES) issues.push({ path: [...path], message })
  }

  function fitInteger(integer: bigint, place: Place): unknown {
    const number = Number(integer)
    if (place.takesNumber && Number.isSafeInteger(number)) return number
    if (place.takesBigint) return integer
    if (place.takesNumber && spellsSame(number, integer)) return number
    if (place.takesAnyText) return String(integer)
    if (place.takesNumber) refuse(`${integer} has more digits than this field can hold exactly (${SAFE_RANGE})`)
    return integer
  }

  function fitNumber(number: number, place: Place): unknown {
    if (Number.isSafeInteger(number)) return place.takesBigint && !place.takesNumber ? BigInt(number) : number
    if (place.takesOnlyIntegers && Number.isInteger(number))
      refuse(`${number} may have been rounded. Give all its digits`)
    return number
  }

  function fitValue(given: unknown, place: Place): unknown {
    if (place.isFree) return given
    if (typeof given === 'bigint') return fitInteger(given, place)
    if (typeof given === 'number') return fitNumber(given, place)
    if (typeof given === 'string') {
      if (place.takesText || !(place.takesNumber || place.takesBigint) || !isLongInteger(given)) return given
      return fitInteger(BigInt(given.replace(LONG_INTEGER, '$1$2')), place)
    }
    return typeof given === 'object' && given !== null
      ? fitParts(given as Record<string | number, unknown>, place)
      : given
  }

  function fitParts(given: Record<string | number, unknown>, place: Place): unknown {
    let copy: typeof given | undefined
    for (const key of Array.isArray(given) ? given.keys() : place.keysOf(given)) {
      const part = place.part(key)
      const member = given[key]
      const isAbsent =
        dropsNull && member === null && !part.takesNull && !part.isFree && place.optional.has(key as string)
      path.push(key)
      const fitted = fitValue(member, part)
      path.pop()
      if (!isAbsent && Object.is(fitted, member)) continue
      copy ??= Array.isArray(given) ? (given.slice() as unknown as typeof given) : { ...given }
      if (isAbsent) delete copy[key]
      else copy[key] = fitted
    }
    return copy ?? given
  }

  const fitted = fitValue(value, root)
  return issues.length > 0 ? { issues } : { value: fitted }
}

/** Whether `number` is written with the digits of `integer`, as 1e20 is, so that nothing is lost in taking one for the other. */
function spellsSame(number: number, integer: bigint): boolean {
  if (!Number.isFinite(number)) return false
  const [digits = '', exponent] = number.toExponential().replace('.', '').split('e')
  return String(integer) === digits.padEnd(Number(exponent) + (number < 0 ? 2 : 1), '0')
}

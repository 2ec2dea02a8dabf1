import { canonical } from '../../../protocol/json.ts'
import { listOf } from '../../json-schema.ts'
import { type Faults, fault, isEnough, type Keyword, numberOf, sizeRule, tryBranch, withPart } from '../check.ts'

const items: Keyword<unknown[]> = (schema, compile) => {
  // Before 2020-12, a tuple was written as a list under `items`.
  const isOldTuple = Array.isArray(schema.items)
  const leading = listOf(isOldTuple ? schema.items : schema.prefixItems).map(compile)
  const others = isOldTuple ? schema.additionalItems : schema.items
  if (leading.length === 0 && others === undefined) return undefined
  const rest = others === undefined ? undefined : compile(others)
  return (array, run, evaluated) => {
    let faults: Faults
    for (let index = 0; index < array.length && !isEnough(faults, run); index++) {
      const check = leading[index] ?? rest
      if (!check) break
      evaluated?.add(index)
      const found = check(array[index], run)
      if (found) faults = withPart(faults, index, found)
    }
    return faults
  }
}

const contains: Keyword<unknown[]> = (schema, compile) => {
  if (schema.contains === undefined) return undefined
  const check = compile(schema.contains)
  const least = numberOf(schema.minContains) ?? 1
  const most = numberOf(schema.maxContains)
  return (array, run, evaluated) => {
    let count = 0
    for (let index = 0; index < array.length; index++) {
      if (count >= least && most === undefined && !evaluated) break
      if (tryBranch(check, array[index], run)) continue
      evaluated?.add(index)
      if (++count > (most ?? count)) return fault(`must have at most ${most} of the items that \`contains\` describes`)
    }
    return count < least ? fault(`must have at least ${least} of the items that \`contains\` describes`) : undefined
  }
}

const uniqueItems: Keyword<unknown[]> = (schema) => {
  if (schema.uniqueItems !== true) return undefined
  return (array, { budget }) => {
    if (array.length < 2) return undefined
    const seen = new Set<string>()
    for (const item of array) {
      const text = canonical(item)
      budget.spend(text.length)
      if (seen.has(text)) return fault('must not repeat an item')
      seen.add(text)
    }
    return undefined
  }
}

/** The size comes first, so that an array that is too long is refused without a look at its items. */
export const ARRAY_KEYWORDS: Keyword<unknown[]>[] = [
  ({ minItems, maxItems }) => sizeRule(minItems, maxItems, 'item', (array) => array.length),
  items,
  contains,
  uniqueItems,
]

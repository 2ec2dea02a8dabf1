// Turns plain JSON Schema into closures, with no generated code.
//
// The validators that work without generated code follow every branch of a union to its end, list every fault, and hand
// patterns to a backtracking engine, so a small value can take them minutes. Pipit therefore walks the value itself,
// under a budget, and takes formats and decimal arithmetic from @cfworker/json-schema.
import { isObject } from '../../protocol/messages.ts'
import { type JsonSchema, valueAt } from '../json-schema.ts'
import { Undecidable } from './budget.ts'
import { type Check, type Compile, type Faults, fault, inTurn, type Keyword } from './check.ts'
import { modernized } from './dialects.ts'
import { ARRAY_KEYWORDS } from './keywords/arrays.ts'
import { COMBINING_KEYWORDS, withUnevaluated } from './keywords/combinations.ts'
import { NUMBER_KEYWORDS } from './keywords/numbers.ts'
import { OBJECT_KEYWORDS } from './keywords/objects.ts'
import { STRING_KEYWORDS } from './keywords/strings.ts'
import { VALUE_KEYWORDS } from './keywords/values.ts'
import type { References, Target } from './references.ts'

/** A verdict that took fewer steps is reached again sooner than it is stored. */
const STEPS_WORTH_REMEMBERING = 200

const NOT_ALLOWED = fault('not allowed')
const anything: Check = () => undefined

/** The check for a whole schema. Each part of it is compiled when a value first reaches that part. */
export function compileSchema(references: References): Check {
  const checks = new Map<unknown, Check>()

  function checkOf(schema: unknown, outerBase: string): Check {
    const known = checks.get(schema)
    if (known) return known
    let compiled: Check | undefined
    const check: Check = (value, run, evaluated) => {
      run.budget.spend(1)
      compiled ??= compileNode(schema, references.baseOf(schema) ?? outerBase)
      return compiled(value, run, evaluated)
    }
    checks.set(schema, check)
    return check
  }

  function compileNode(written: unknown, base: string): Check {
    if (!isObject(written)) return written === false ? () => NOT_ALLOWED : anything
    const schema = modernized(written)
    const compile: Compile = (child) => checkOf(child, base)
    const referred = referenceChecks(schema, base)
    const standsAlone = schema.$ref !== undefined && references.dialect.ignoresSiblingsOfRef
    const check = standsAlone ? inTurn(referred) : keywordChecks(schema, referred, compile)
    const orNull: Check = (value, run, evaluated) => (value === null ? undefined : check(value, run, evaluated))
    const whole = schema.nullable === true ? orNull : check
    return references.isDynamic ? inScope(whole, base) : whole
  }

  function referenceChecks({ $ref, $dynamicRef, $recursiveRef }: JsonSchema, base: string): Check[] {
    const checkAt = (target: Target): Check => checkOf(target.schema, target.base)
    const follow = (ref: unknown): Target => {
      const target = references.resolve(ref, base)
      if (!target) throw new Undecidable(`its schema refers to "${ref}", which it does not hold`)
      return target
    }
    /** Goes to the outermost resource in scope that has the same mark as the reference's own target. */
    const dynamic = (ref: unknown, keyword: string, mark: string | true): Check => {
      const own = follow(ref)
      const isMarked = (target: Target | undefined): boolean => valueAt(target?.schema, [keyword]) === mark
      if (!isMarked(own)) return checkAt(own)
      return (value, run, evaluated) => {
        run.budget.spend(run.scope.length)
        const outermost = run.scope
          .map((uri) => references.resolve(mark === true ? '#' : `#${mark}`, uri))
          .find(isMarked)
        return checkAt(outermost ?? own)(value, run, evaluated)
      }
    }
    const found: Check[] = []
    // With dynamic references, a verdict also depends on the way that led to the schema.
    if ($ref !== undefined) found.push(references.isDynamic ? checkAt(follow($ref)) : remembered(checkAt(follow($ref))))
    if ($dynamicRef !== undefined)
      found.push(dynamic($dynamicRef, '$dynamicAnchor', String($dynamicRef).split('#')[1] ?? ''))
    if ($recursiveRef !== undefined) found.push(dynamic($recursiveRef, '$recursiveAnchor', true))
    return found
  }

  return checkOf(references.root.schema, references.root.base)
}

function keywordChecks(schema: JsonSchema, referred: Check[], compile: Compile): Check {
  const used = <Value>(keywords: Keyword<Value>[]): Check<Value>[] =>
    keywords.flatMap((keyword) => keyword(schema, compile) ?? [])
  const forString = inTurn(used(STRING_KEYWORDS))
  const forNumber = inTurn(used(NUMBER_KEYWORDS))
  const forArray = inTurn(used(ARRAY_KEYWORDS))
  const forObject = inTurn(used(OBJECT_KEYWORDS))
  const byType: Check = (value, run, evaluated) => {
    if (typeof value === 'string') return forString(value, run)
    if (typeof value === 'number' || typeof value === 'bigint') return forNumber(value, run)
    if (Array.isArray(value)) return forArray(value, run, evaluated)
    return isObject(value) ? forObject(value, run, evaluated) : undefined
  }
  const all = inTurn([...used(VALUE_KEYWORDS), byType, ...referred, ...used(COMBINING_KEYWORDS)])
  return withUnevaluated(all, schema, compile)
}

/** Several branches of a recursive schema reach the same part of a value. Checking it anew would double the work at each level. */
function remembered(check: Check): Check {
  return (value, run, evaluated) => {
    if (evaluated) return check(value, run, evaluated)
    const known = run.verdicts?.get(check)
    if (known?.has(value)) return known.get(value)
    const before = run.budget.spent
    const faults = check(value, run)
    if (run.budget.spent - before >= STEPS_WORTH_REMEMBERING) {
      run.verdicts ??= new Map()
      run.verdicts.set(check, (run.verdicts.get(check) ?? new Map<unknown, Faults>()).set(value, faults))
    }
    return faults
  }
}

function inScope(check: Check, base: string): Check {
  return (value, run, evaluated) => {
    if (run.scope.includes(base)) return check(value, run, evaluated)
    run.scope.push(base)
    const faults = check(value, run, evaluated)
    run.scope.pop()
    return faults
  }
}

import { readJson, writeJson } from '../../protocol/json.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { JsonSchema } from '../json-schema.ts'
import { MOST_ISSUES, type Validate, type Verdict } from '../problem.ts'
import { Budget, Undecidable } from './budget.ts'
import type { Check, Run } from './check.ts'
import type { References } from './references.ts'

export interface Rules {
  readonly checksFormats: boolean
  /** Whether a value passes when no verdict can be reached within the budget. */
  readonly passesUndecided: boolean
  readonly stepsPerCharacter: number
}

/** For a schema that guards a handler. */
export const STRICT: Rules = { checksFormats: true, passesUndecided: false, stepsPerCharacter: 32 }
/** For a schema whose real rules are applied elsewhere. It ignores formats, on which validators disagree. */
export const ADVISORY: Rules = { checksFormats: false, passesUndecided: true, stepsPerCharacter: 4 }

let compiler: typeof import('./compile.ts') | undefined

/** Loads the validator, after which every check is synchronous. */
export async function loadValidator(): Promise<void> {
  compiler = await import('./compile.ts')
}

/** Checks JSON values against plain JSON Schema. The first check loads the validator, unless that has been done. */
export function plainValidator(references: References, rules: Rules): Validate {
  let check: Check | undefined

  return function validate(value: unknown): Awaitable<Verdict> {
    if (!compiler) return loadValidator().then(() => validate(value))
    check ??= compiler.compileSchema(references)
    const run: Run = {
      budget: new Budget(value, rules.stepsPerCharacter),
      ignoresFormats: !rules.checksFormats,
      hasIgnoredFormat: false,
      wanted: MOST_ISSUES + 1,
      verdicts: undefined,
      scope: [],
    }
    try {
      const issues = check(value, run)
      return issues ? { issues } : { value }
    } catch (error) {
      // A schema that refers to itself without end overflows the stack.
      if (!(error instanceof Undecidable || error instanceof RangeError)) throw error
      return rules.passesUndecided ? { value } : { issues: [{ message: `cannot be checked: ${error.message}` }] }
    }
  }
}

/** Lets `check` judge a handler's value as JSON will carry it, with dates as text and no `undefined`. */
export function asCarried(check: Validate): Validate {
  return (original) => {
    let value: unknown
    try {
      value = travelsUnchanged(original) ? original : readJson(writeJson(original) ?? 'null')
    } catch (error) {
      return { issues: [{ message: `cannot be checked as JSON (${(error as Error).message})` }] }
    }
    return check(value)
  }
}

function travelsUnchanged(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value)
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || typeof value === 'bigint'
  if (value === null) return true
  if (typeof (value as JsonSchema).toJSON === 'function') return false
  for (const member of Array.isArray(value) ? value : Object.values(value)) if (!travelsUnchanged(member)) return false
  return true
}

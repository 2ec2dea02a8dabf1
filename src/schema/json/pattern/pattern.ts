// Matches a schema's pattern in bounded time. JavaScript's engine is the fastest, but it backtracks, so it gets only the
// texts on which its worst case is small. An automaton, which reads a text once, gets the others.
import { type AST, RegExpParser, visitRegExpAST } from '@eslint-community/regexpp'
import { type Budget, Undecidable } from '../budget.ts'
import { type Automaton, automatonOf } from './automaton.ts'
import { worstCase } from './cost.ts'
import { nativePattern } from './native.ts'

export type Matcher = (text: string, budget: Budget) => boolean

/** How many steps of JavaScript's engine take as long as one step of a budget. */
const NATIVE_STEPS_PER_STEP = 64
const NATIVE_STEPS_FOR_ANY_TEXT = 4096
const STEPS_TO_PARSE_CHARACTER = 200
/** About what the automaton takes for each character, on a small pattern. */
const AUTOMATON_STEPS_PER_CHARACTER = 4

/** Gives a function that says whether `source` matches somewhere in a text. The pattern is parsed at its first use. */
export function compilePattern(source: string): Matcher {
  let matches: Matcher | undefined
  return (text, budget) => {
    if (!matches) {
      budget.spend(source.length * STEPS_TO_PARSE_CHARACTER)
      matches = matcherOf(source)
    }
    return matches(text, budget)
  }
}

function matcherOf(source: string): Matcher {
  const { native, tree, hasBackreference } = parse(source)
  const costs: number[] = []
  let automaton: Automaton | undefined

  return (text, budget) => {
    // The worst case is worked out once for each power of two.
    const bits = 32 - Math.clz32(text.length)
    costs[bits] ??= worstCase(tree, 2 ** bits)
    const steps = costs[bits] / NATIVE_STEPS_PER_STEP
    const isCheap = costs[bits] <= NATIVE_STEPS_FOR_ANY_TEXT || steps <= text.length * AUTOMATON_STEPS_PER_CHARACTER
    // No automaton can follow a backreference, so such a pattern runs only if the budget covers its worst case.
    if (hasBackreference || isCheap) {
      budget.spend(1 + steps)
      try {
        return native.test(text)
      } catch (error) {
        // On a text of megabytes the engine can run out of stack, which the automaton does not use.
        if (hasBackreference) throw error
      }
    }
    automaton ??= automatonOf(tree, native.unicode, budget)
    return automaton(text, budget)
  }
}

function parse(source: string): { native: RegExp; tree: AST.Pattern; hasBackreference: boolean } {
  try {
    const native = nativePattern(source)
    const tree = new RegExpParser({ ecmaVersion: 2024 }).parsePattern(source, 0, source.length, {
      unicode: native.unicode,
    })
    let hasBackreference = false
    visitRegExpAST(tree, {
      onBackreferenceEnter() {
        hasBackreference = true
      },
    })
    return { native, tree, hasBackreference }
  } catch (cause) {
    throw new Undecidable(`its schema has a bad pattern (${(cause as Error).message})`)
  }
}

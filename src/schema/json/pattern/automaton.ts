// Matches a pattern by following all of its paths at once (Thompson's construction), in time linear in the text.
import type { AST } from '@eslint-community/regexpp'
import { type Budget, Undecidable } from '../budget.ts'

export type Automaton = (text: string, budget: Budget) => boolean

/** The text being searched, and for each lookaround the positions at which its pattern matches. */
interface Search {
  readonly text: string
  readonly budget: Budget
  readonly lookarounds: Map<AST.Node, Uint8Array>
}

/** A state with `takes` consumes a character. Any other leads straight on, if `holds` lets it. The final one leads nowhere. */
interface State {
  readonly takes: ((code: number) => boolean) | undefined
  readonly holds: ((search: Search, at: number) => boolean) | undefined
  readonly next: State[]
  /** The round in which the state was last reached, so that each round follows it once. */
  round: number
}

const MOST_STATES = 100_000
const STEPS_TO_BUILD_STATE = 10
const WORD = /\w/

let rounds = 0

/** Builds the automaton for a pattern that has no backreference. */
export function automatonOf(pattern: AST.Pattern, isUnicode: boolean, budget: Budget): Automaton {
  const classes = new Map<string, State['takes']>()
  let count = 0

  function state(next: State[], takes?: State['takes'], holds?: State['holds']): State {
    if (++count > MOST_STATES) throw new Undecidable('its schema has a pattern with too many repeats')
    budget.spend(STEPS_TO_BUILD_STATE)
    return { takes, holds, next, round: 0 }
  }

  // Each of these builds the states of one part, given the state that follows it.
  function either(alternatives: AST.Alternative[], after: State, isBackward: boolean): State {
    const sequence = ({ elements }: AST.Alternative): State =>
      (isBackward ? elements : elements.toReversed()).reduce((next, one) => element(one, next, isBackward), after)
    return state(alternatives.map(sequence))
  }

  function element(node: AST.Element, after: State, isBackward: boolean): State {
    if (node.type === 'Group' || node.type === 'CapturingGroup') return either(node.alternatives, after, isBackward)
    if (node.type === 'Quantifier') return repeated(node, after, isBackward)
    if (node.type === 'Assertion') return state([after], undefined, assertion(node))
    if (node.type === 'Character') return state([after], (code) => code === node.value)
    if (!classes.has(node.raw)) classes.set(node.raw, characterClass(node.raw, isUnicode))
    return state([after], classes.get(node.raw))
  }

  function repeated({ element: body, min, max }: AST.Quantifier, after: State, isBackward: boolean): State {
    let start = after
    if (max === Number.POSITIVE_INFINITY) {
      start = state([after])
      start.next.push(element(body, start, isBackward))
    } else for (let left = max - min; left > 0; left--) start = state([after, element(body, start, isBackward)])
    for (let left = min; left > 0; left--) start = element(body, start, isBackward)
    return start
  }

  function assertion(node: AST.Assertion): State['holds'] {
    if (node.kind === 'word') {
      return ({ text }, at) => (WORD.test(text.charAt(at - 1)) !== WORD.test(text.charAt(at))) !== node.negate
    }
    if (node.kind !== 'lookahead' && node.kind !== 'lookbehind') {
      return node.kind === 'start' ? (_, at) => at === 0 : ({ text }, at) => at === text.length
    }
    // One pass finds every position at which a lookbehind's match ends. A pass from the right does so for a lookahead.
    const isBackward = node.kind === 'lookahead'
    const start = either(node.alternatives, state([]), isBackward)
    return (search, at) => {
      const found = search.lookarounds.get(node) ?? matchEnds(start, search, isBackward, isUnicode)
      search.lookarounds.set(node, found)
      return (found[at] === 1) !== node.negate
    }
  }

  const start = either(pattern.alternatives, state([]), false)
  return (text, budget) => matchEnds(start, { text, budget, lookarounds: new Map() }, false, isUnicode).includes(1)
}

/** JavaScript's engine decides what a class such as `[^\p{L}]` holds, one character at a time. */
function characterClass(source: string, isUnicode: boolean): State['takes'] {
  const native = new RegExp(source, isUnicode ? 'u' : '')
  const test = (code: number): boolean => native.test(String.fromCodePoint(code))
  const ascii = Array.from({ length: 128 }, (_, code) => test(code))
  return (code) => ascii[code] ?? test(code)
}

/** Marks each position at which a match ends, wherever it began. */
function matchEnds(start: State, search: Search, isBackward: boolean, isUnicode: boolean): Uint8Array {
  const { text, budget } = search
  const ends = new Uint8Array(text.length + 1)
  let reached: State[] = []
  let following: State[] = []
  for (let at = isBackward ? text.length : 0; at >= 0 && at <= text.length; ) {
    const code = codeAt(text, at, isBackward, isUnicode)
    const round = ++rounds
    let steps = 0
    for (let state: State | undefined = start; state; state = reached.pop(), steps++) {
      if (state.round === round) continue
      state.round = round
      if (state.takes) {
        if (code !== undefined && state.takes(code)) following.push(state.next[0] as State)
      } else if (state.next.length === 0) ends[at] = 1
      else if (!state.holds || state.holds(search, at)) for (const next of state.next) reached.push(next)
    }
    budget.spend(steps)
    ;[reached, following] = [following, reached]
    at += (isBackward ? -1 : 1) * (code !== undefined && code > 0xffff ? 2 : 1)
  }
  return ends
}

/** The character after `at`, or the one before it. With the `u` flag, a surrogate pair is one character. */
function codeAt(text: string, at: number, isBackward: boolean, isUnicode: boolean): number | undefined {
  if (at === (isBackward ? 0 : text.length)) return undefined
  const pair = isUnicode ? (text.codePointAt(isBackward ? at - 2 : at) ?? 0) : 0
  return pair > 0xffff ? pair : text.charCodeAt(isBackward ? at - 1 : at)
}

// An upper bound on the work of a backtracking engine, from the shape of a pattern alone.
import type { AST } from '@eslint-community/regexpp'

interface Cost {
  /** In how many ways a part can match from one position. Whatever follows it is tried once for each. */
  ways: number
  /** The steps that it takes to go through all of those ways. */
  steps: number
}

/** The most steps that searching a text of up to `length` characters can take. It may be `Infinity`. */
export function worstCase({ alternatives }: AST.Pattern, length: number): number {
  const isAnchored = ({ elements: [first] }: AST.Alternative): boolean =>
    first?.type === 'Assertion' && first.kind === 'start'
  return alternatives.reduce((sum, one) => {
    const { steps } = ofSequence(one, length)
    return sum + (isAnchored(one) ? steps + length : steps * (length + 1))
  }, 0)
}

function ofAlternatives(alternatives: AST.Alternative[], length: number, isBackward: boolean): Cost {
  return alternatives
    .map((one) => ofSequence(one, length, isBackward))
    .reduce((a, b) => ({ ways: a.ways + b.ways, steps: a.steps + b.steps }))
}

function ofSequence({ elements }: AST.Alternative, length: number, isBackward = false): Cost {
  return (isBackward ? elements.toReversed() : elements)
    .map((element) => ofElement(element, length, isBackward))
    .reduce((a, b) => ({ ways: a.ways * b.ways, steps: a.steps + a.ways * b.steps }), { ways: 1, steps: 1 })
}

function ofElement(element: AST.Element, length: number, isBackward: boolean): Cost {
  switch (element.type) {
    case 'Group':
    case 'CapturingGroup':
      return ofAlternatives(element.alternatives, length, isBackward)
    case 'Assertion':
      if (element.kind !== 'lookahead' && element.kind !== 'lookbehind') return { ways: 1, steps: 1 }
      return { ways: 1, steps: ofAlternatives(element.alternatives, length, element.kind === 'lookbehind').steps }
    case 'Backreference':
      return { ways: 1, steps: length }
    case 'Quantifier': {
      const once = ofElement(element.element, length, isBackward)
      // Past the minimum, each repeat consumes a character.
      const optional = Math.min(element.max - element.min, length)
      const repeats = element.min + optional
      const waysAtMost = once.ways === 1 ? 1 : once.ways ** repeats
      return { ways: waysAtMost * (optional + 1), steps: waysAtMost * (repeats + 1) * once.steps }
    }
    default:
      return { ways: 1, steps: 1 }
  }
}

import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { choices } from '../../src/completion/choices.ts'
import { reference } from './choices-reference.ts'

const MIXED = [...'abAB -.*(\\\n1éÉßıİσςйиёかがｶकि서울성😀😁🧀𠀀𠐀', 'e\u0301', '\u200d', '\ud83d', '\ude00', '\0']
// Few letters make long shared runs, and so deep tries, big nodes and many near misses.
const ALPHABETS = { mixed: MIXED, narrow: [...'aaaaab '], astral: [...'a😀😀😁🨀𠀀-'] }

function scenario(alphabet, size, length, unit = fc.constantFrom(...alphabet)) {
  const letter = fc.constantFrom(...alphabet)
  const text = fc.string({ unit, maxLength: length, size: 'max' }).map((whole) => [...whole].slice(0, length).join(''))
  const place = fc.constantFrom('BR', 'br', 'DE', '')
  const places = fc.record({ country: place, region: place }, { requiredKeys: [] })
  const detailed = fc.record(
    { value: text, aliases: fc.array(text, { maxLength: 2 }), when: places },
    { requiredKeys: ['value'] },
  )
  const query = fc.record({
    entry: fc.nat(),
    from: fc.oneof(fc.constant(0), fc.nat(length >> 1)),
    length: fc.nat(length),
    typo: fc.constantFrom('none', 'none', 'add', 'drop', 'change', 'swap'),
    at: fc.nat(),
    letter,
    filled: fc.option(places, { nil: undefined, freq: 2 }),
  })
  return fc.tuple(fc.array(fc.oneof(text, detailed), size), fc.array(query, { minLength: 25, maxLength: 25 }))
}

/** Part of some value, perhaps mistyped. */
function typedText(list, { entry, from, length, typo, at, letter }) {
  const choice = list[entry % list.length] ?? letter
  const letters = [...(choice.value ?? choice)].slice(from, from + length)
  const index = at % (letters.length || 1)
  if (typo === 'add') letters.splice(index, 0, letter)
  if (typo === 'drop') letters.splice(index, 1)
  if (typo === 'change') letters.splice(index, 1, letter)
  if (typo === 'swap') letters.splice(index, 0, ...letters.splice(index, 2).reverse())
  return letters.join('')
}

function agreesWithReference(match, cases, parameters) {
  const property = fc.property(cases, ([list, queries]) => {
    const [actual, expected] = [choices(list, { match }), reference(list, match)]
    for (const query of queries) {
      const typed = typedText(list, query)
      expect(actual(typed, query.filled), JSON.stringify(typed)).toEqual(expected(typed, query.filled))
    }
  })
  fc.assert(property, { seed: 20260728, ...parameters })
}

describe.each(['prefix', 'word', 'anywhere', 'fuzzy'])('%s agrees with brute force', (match) => {
  test.each(Object.keys(ALPHABETS))('on short lists of %s text', (name) => {
    agreesWithReference(match, scenario(ALPHABETS[name], { maxLength: 12 }, 9), { numRuns: 100 })
  })

  test.each(Object.keys(ALPHABETS))('on long lists of %s text', { timeout: 60_000 }, (name) => {
    const cases = scenario(ALPHABETS[name], { minLength: 2500, maxLength: 2500 }, name === 'narrow' ? 24 : 10)
    agreesWithReference(match, cases, { numRuns: 2, endOnFailure: true })
  })

  test.each(['a', '😀', 'a-', 'a😀 '])('on long values that mostly repeat "%s"', { timeout: 60_000 }, (period) => {
    const run = fc.integer({ min: 1, max: 70 }).map((count) => period.repeat(count))
    const unit = fc.oneof({ arbitrary: run, weight: 3 }, { arbitrary: fc.constantFrom('b', '😁'), weight: 1 })
    const cases = scenario([...period, 'b'], { minLength: 16, maxLength: 16 }, 200, unit)
    agreesWithReference(match, cases, { numRuns: 4, endOnFailure: true })
  })
})

test('fuzzy agrees with brute force on short text against many near misses', { timeout: 60_000 }, () => {
  const word = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom(...'aaabbbcccdddeee😀😁'), minLength, maxLength })
  const list = fc.sample(word(3, 10), { seed: 1, numRuns: 30_000, unbiased: true })
  const [actual, expected] = [choices(list, { match: 'fuzzy' }), reference(list, 'fuzzy')]
  for (const typed of fc.sample(word(4, 6), { seed: 2, numRuns: 16, unbiased: true })) {
    expect(actual(typed), typed).toEqual(expected(typed))
  }
})

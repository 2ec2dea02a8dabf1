import fc from 'fast-check'
import { describe, test } from 'vitest'
import { choices } from '../../src/completion/choices.ts'
import { withoutUnfinished } from '../../src/completion/fold.ts'
import { referenceFor } from './choices-reference.ts'

const MIXED = [...'abAB -.*(\\\n1éÉßıİσςйиёかがｶकि서울성😀😁🧀𠀀𠐀', 'e\u0301', '\u200d', '\ud83d', '\ude00', '\0']
// Few letters make long shared runs, and so deep tries, big nodes and many near misses.
const ALPHABETS = { mixed: MIXED, narrow: [...'aaaaab '], astral: [...'a😀😀😁🨀𠀀-'], code: [...'aabcdesABC12/_. '] }

const SLIPS = {
  add: (letters, at, letter) => letters.splice(at, 0, letter),
  drop: (letters, at) => letters.splice(at, 1),
  skip: (letters, at) => letters.splice(at, 3),
  change: (letters, at, letter) => letters.splice(at, 1, letter),
  swap: (letters, at) => letters.splice(at, 0, ...letters.splice(at, 2).reverse()),
  reorder: (letters, at) => letters.push(' ', ...letters.splice(0, at)),
}

function scenario(alphabet, size, length, unit = fc.constantFrom(...alphabet)) {
  const letter = fc.constantFrom(...alphabet)
  const text = fc.string({ unit, maxLength: length, size: 'max' }).map((whole) => [...whole].slice(0, length).join(''))
  const place = fc.constantFrom('BR', 'br', 'DE', '')
  const places = fc.record({ country: place, region: place }, { requiredKeys: [] })
  const detailed = fc.record(
    { value: text, title: text, aliases: fc.array(text, { maxLength: 2 }), when: places },
    { requiredKeys: ['value'] },
  )
  const query = fc.record({
    entry: fc.nat(),
    from: fc.oneof(fc.constant(0), fc.nat(length >> 1)),
    length: fc.nat(length),
    slips: fc.array(fc.record({ kind: fc.constantFrom(...Object.keys(SLIPS)), at: fc.nat(), letter }), {
      maxLength: 2,
    }),
    filled: fc.option(places, { nil: undefined, freq: 2 }),
  })
  return fc.tuple(fc.array(fc.oneof(text, detailed), size), fc.array(query, { minLength: 25, maxLength: 25 }))
}

/** Part of some value, perhaps mistyped, abbreviated or reordered. */
function typedText(list, { entry, from, length, slips }) {
  const choice = list[entry % list.length] ?? 'a'
  const letters = [...(choice.value ?? choice)].slice(from, from + length)
  for (const { kind, at, letter } of slips) SLIPS[kind](letters, at % (letters.length || 1), letter)
  return letters.join('')
}

function agreesWithReference(match, cases, parameters) {
  const property = fc.property(cases, ([list, queries]) => {
    const [source, check] = [choices(list, { match }), referenceFor(list, match)]
    for (const query of queries) {
      const typed = typedText(list, query)
      // Text that ends in an input method's unfinished keys has a rule and a test of its own.
      if (withoutUnfinished(typed) === typed) check(source(typed, query.filled), typed, query.filled)
    }
  })
  fc.assert(property, { seed: 20260728, ...parameters })
}

describe.each(['prefix', 'word', 'anywhere', 'fuzzy'])('%s agrees with brute force', (match) => {
  test.each(Object.keys(ALPHABETS))('on short lists of %s text', (name) => {
    agreesWithReference(match, scenario(ALPHABETS[name], { maxLength: 12 }, 14), { numRuns: 12 })
  })

  test.each(Object.keys(ALPHABETS))('on long lists of %s text', { timeout: 60_000 }, (name) => {
    const cases = scenario(ALPHABETS[name], { minLength: 1200, maxLength: 1200 }, name === 'narrow' ? 24 : 10)
    agreesWithReference(match, cases, { numRuns: 1, endOnFailure: true })
  })

  test.each(['ab://aBc.de/', 'a1-'])('on values that all start with "%s"', { timeout: 60_000 }, (head) => {
    const cases = scenario(ALPHABETS.code, { minLength: 1100, maxLength: 1100 }, 14).map(([list, queries]) => [
      list.map((entry) => head + (entry.value ?? entry)),
      queries,
    ])
    agreesWithReference(match, cases, { numRuns: 2, endOnFailure: true })
  })

  test.each(['a', '😀', 'a-', 'a😀 '])('on long values that mostly repeat "%s"', { timeout: 60_000 }, (period) => {
    const run = fc.integer({ min: 1, max: 24 }).map((count) => period.repeat(count))
    const unit = fc.oneof({ arbitrary: run, weight: 3 }, { arbitrary: fc.constantFrom('b', '😁'), weight: 1 })
    const cases = scenario([...period, 'b'], { minLength: 16, maxLength: 16 }, 64, unit)
    agreesWithReference(match, cases, { numRuns: 2, endOnFailure: true })
  })
})

test('fuzzy agrees with brute force on short text against many near misses', { timeout: 60_000 }, () => {
  const word = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom(...'aaabbbcccdddeee😀😁'), minLength, maxLength })
  const list = fc.sample(word(3, 10), { seed: 1, numRuns: 5000, unbiased: true })
  const [source, check] = [choices(list, { match: 'fuzzy' }), referenceFor(list, 'fuzzy')]
  for (const typed of fc.sample(word(4, 6), { seed: 2, numRuns: 16, unbiased: true })) {
    check(source(typed), typed)
  }
})

test.each(['prefix', 'fuzzy'])('%s agrees with brute force while values come and go', { timeout: 60_000 }, (match) => {
  const cases = scenario(ALPHABETS.code, { minLength: 1500, maxLength: 1500 }, 10)
  const [[all, queries]] = fc.sample(cases, { seed: 3, numRuns: 1 })
  const valueIn = (entry) => entry.value ?? entry
  const conditionOf = ({ when = {} }) => `${when.country?.toLowerCase()} ${when.region?.toLowerCase()}`
  let list = all.slice(0, 600)
  const source = choices(list, { match })

  for (const [step, entry] of all.slice(600).entries()) {
    const same = list.filter((other) => valueIn(other) === valueIn(entry))
    const kept = same.filter((other) => conditionOf(other) !== conditionOf(entry))
    list = [...list.filter((other) => !same.includes(other)), ...kept, entry]
    source.add([entry])

    // The oldest values go most often, since those are the ones that an index keeps at hand.
    const gone = valueIn(list[step % 3 === 0 ? (step * 7919) % list.length : 0])
    list = list.filter((other) => valueIn(other) !== gone)
    source.delete([gone])

    if (step % 30 !== 0) continue
    const check = referenceFor(list, match)
    for (const typed of [
      '',
      'a',
      ...queries.slice(step % 20, (step % 20) + 5).map((query) => typedText(list, query)),
    ]) {
      for (const filled of [undefined, { country: 'br' }]) check(source(typed, filled), typed, filled)
    }
  }
})

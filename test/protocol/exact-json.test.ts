import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readJson, writeJson } from '../../src/index.ts'

describe('readJson', () => {
  test.each([
    ['9007199254740991', 9007199254740991],
    ['9007199254740992', 9007199254740992n],
    ['-812345678901234567', -812345678901234567n],
    ['812345678901234567.0', 812345678901234567n],
    ['6.02e23', 6.02e23],
    ['[0, 0e-999, -0.0, 5e-324]', [0, 0, -0, 5e-324]],
    [
      '{"a\\\\":["\\"812345678901234567 1e999",812345678901234567]}',
      { 'a\\': ['"812345678901234567 1e999', 812345678901234567n] },
    ],
  ])('reads %s exactly', (text, value) => expect(readJson(text)).toEqual(value))

  test.each([
    ['1e999', 'too large'],
    ['{"a":[-1E+400]}', 'too large'],
    ['{"a":1e-999}', 'too close to zero'],
    ['9'.repeat(2001), 'over 2000 digits'],
  ])('refuses a number that it would change (%#)', (text, fault) => expect(() => readJson(text)).toThrow(fault))

  test('keeps a key named __proto__ as data', () => {
    const text = '{"__proto__":{"id":812345678901234567}}'
    expect(writeJson(readJson(text))).toBe(text)
  })
})

describe('writeJson', () => {
  test('writes half of a surrogate pair as the replacement character, in keys too', () => {
    expect(writeJson({ '\udc00': 'tea 🍵'.slice(0, 5), path: 'C:\\ud83c 🍵' })).toBe(
      '{"�":"tea �","path":"C:\\\\ud83c 🍵"}',
    )
  })

  test.each([
    ['a value', (half) => ({ half })],
    ['a key', (half) => ({ [half]: 1 })],
    ['the result of toJSON', (half) => ({ toJSON: () => half })],
    ['a boxed string', (half) => Object(half)],
    ['the last of many parts', (half) => [...Array(500).fill(0), half]],
  ])('does so beside long text too, in %s', (_, holding) => {
    const beside = (half) => ['a'.repeat(100_000), holding(half)]
    expect(writeJson(beside('\ud83c'))).toBe(JSON.stringify(beside('\ufffd')))
  })

  test('still refuses a circle', () => {
    const circle = { id: 1n, self: {} }
    circle.self = circle
    expect(() => writeJson(circle)).toThrow('circular')
  })

  test('what it writes is read back the same', () => {
    const large = fc.bigInt({ min: 2n ** 53n, max: 2n ** 200n }).chain((n) => fc.constantFrom(n, -n, `${n}`, `1n${n}`))
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        large,
        fc.integer(),
        fc.string(),
        fc.array(tie('value')),
        fc.dictionary(fc.string(), tie('value')),
      ),
    }))
    fc.assert(
      fc.property(value, (one) => void expect(readJson(writeJson(one))).toEqual(one)),
      { seed: 1 },
    )
  })
})

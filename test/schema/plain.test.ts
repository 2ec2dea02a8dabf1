// Plain JSON Schema gives the right verdict, in bounded time. Unbounded, each of the large cases outlasts its time-out.
import Ajv from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compileInput, compileOutput, compileRemoteOutput } from '../../src/schema/schema.ts'
import { object } from './support.ts'

const problem = async (schema, value) => (await compileOutput(schema, 'tool "t"').validate(value)).problem
const remoteProblem = async (schema, value) => (await compileRemoteOutput(schema, 'tool "t"').validate(value)).problem

test('agrees with Ajv on random schemas', async () => {
  const name = fc.constantFrom('a', 'b', 'c')
  const small = fc.integer({ min: 0, max: 3 })
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      small,
      name,
      fc.constantFrom(null, true, 0.5),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(name, tie('value'), { noNullPrototype: true }),
    ),
  }))
  const { schema } = fc.letrec((tie) => {
    const list = fc.array(tie('schema'), { minLength: 1, maxLength: 3 })
    const keyword = (names, values) =>
      fc.dictionary(fc.constantFrom(...names.split(' ')), values, { minKeys: 1, maxKeys: 2 })
    const simple = fc.oneof(
      keyword('type', fc.constantFrom('object', 'array', 'string', 'integer', 'number', 'null')),
      keyword('minimum exclusiveMaximum minItems maxItems maxProperties minLength', small),
      keyword('const', value),
      keyword('required', fc.uniqueArray(name)),
      keyword('uniqueItems', fc.boolean()),
    )
    const nested = fc.oneof(
      keyword('items not if then else additionalProperties propertyNames', tie('schema')),
      keyword('allOf anyOf oneOf', list),
      keyword('properties patternProperties dependentSchemas', fc.dictionary(name, tie('schema'))),
    )
    return {
      schema: fc.oneof(
        { maxDepth: 3 },
        simple,
        fc.tuple(simple, nested).map(([a, b]) => ({ ...a, ...b })),
      ),
    }
  })
  const ajv = new Ajv({ strict: false })
  const agrees = async (json, values) => {
    const isValid = ajv.compile(json)
    for (const one of values) expect((await problem(json, one)) === undefined).toBe(isValid(one))
  }
  await fc.assert(fc.asyncProperty(schema, fc.array(value, { minLength: 10 }), agrees), { seed: 1, numRuns: 100 })
})

test.for([
  [{ type: 'string', nullable: true }, null, 1],
  [{ allOf: [{ type: 'string' }], nullable: true }, null, 1],
  [{ minimum: 1, exclusiveMinimum: true }, 2, 1],
  [{ maximum: 1, exclusiveMaximum: false }, 1, 2],
  [{ multipleOf: 0.1 }, 0.3, 0.35],
  [{ maxLength: 1 }, '🍵', 'ab'],
  [{ pattern: '^[\\w-.]+$' }, 'a-b', 'a b'],
  [{ format: 'url' }, 'https://mycompanystorageaccount.blob.core.windows.net?comp=list', 'https://a b'],
  [{ format: 'date-time' }, '2027-01-02T03:04:05Z', '2027-01-02T03:04:05'],
  [{ contains: { const: 1 }, minContains: 2, maxContains: 2 }, [1, 0, 1], [1, 1, 1]],
  [{ anyOf: [object({ a: true }), object({ b: true })], unevaluatedProperties: false }, { a: 1, b: 1 }, { c: 1 }],
  [{ prefixItems: [true], contains: { const: 1 }, unevaluatedItems: false }, [0, 1], [0, 1, 2]],
  [{ dependentRequired: { a: ['b'] } }, { a: 1, b: 1 }, { a: 1 }],
  [
    {
      $id: 'https://example.com/strings',
      $ref: 'list',
      $defs: {
        item: { $dynamicAnchor: 'item', type: 'string' },
        list: { $id: 'list', items: { $dynamicRef: '#item' }, $defs: { item: { $dynamicAnchor: 'item' } } },
      },
    },
    ['a'],
    [1],
  ],
])('%j tells valid from invalid', async ([schema, valid, invalid]) => {
  expect(await problem(schema, valid)).toBeUndefined()
  expect(await problem(schema, invalid)).toBeTruthy()
})

test('a union is faulted by the branch that the value was meant for', async () => {
  const shape = (kind, size) => object({ [size]: { type: 'number' }, kind: { const: kind } })
  const schema = {
    oneOf: [shape('circle', 'radius'), shape('square', 'side'), shape('line', 'length'), { type: 'null' }],
  }
  expect(await problem(schema, { kind: 'square', side: 'x' })).toBe('side: expected "number", got "string"')
  expect(await problem(schema, { kind: true })).toBe('kind: expected "circle" or "square" or "line"')
  expect(await problem(schema, 5)).toBe('expected "object" or "null"')
})

describe('the work is bounded', () => {
  test('for an array that is too long, and for a flood of unknown fields', async () => {
    expect(await problem({ maxItems: 10, contains: { const: 1 } }, Array(1e6).fill(0))).toBe(
      'must have at most 10 items',
    )
    const flood = Object.fromEntries(Array.from({ length: 1e5 }, (_, index) => [`k${index}`, 'x']))
    const { validate } = compileInput(object({}, { additionalProperties: false }), 'tool "t"')
    expect((await validate(flood)).problem).toMatch(/^k0: not allowed; .*; and more$/)
  })

  test.for([
    ['a tag', (op) => ({ const: op })],
    ['a pattern', (op) => ({ pattern: `^${op}$` })],
  ])('for a recursive union whose branches differ by %s, declared last', async ([, tag]) => {
    const branch = (op) => object({ args: { type: 'array', items: { $ref: '#' } }, op: tag(op) })
    const schema = { oneOf: ['and', 'or', 'not'].map(branch) }
    const nested = (depth, op) => (depth ? { args: [nested(depth - 1, op)], op: 'not' } : { op })
    expect(await problem(schema, nested(60, 'or'))).toBeUndefined()
    expect(await problem(schema, nested(60, 'xor'))).toMatch(/^args\[0\]\.args/)
  })

  test('for a pattern that backtracks', async () => {
    expect(await problem({ maxLength: 20, pattern: '^(a+)+$' }, `${'a'.repeat(28)}!`)).toBe(
      'must have at most 20 characters',
    )
    for (const pattern of ['^(a+)+$', '^(?=(a|aa)+$)', 'a*a*a*b']) {
      expect(await problem({ pattern }, `${'a'.repeat(50_000)}!`)).toMatch(/^must match/)
      expect(await remoteProblem({ pattern }, `${'a'.repeat(50_000)}!`)).toMatch(/^must match/)
    }
  })

  test('for a pattern on the names of fields', async () => {
    const schema = { type: 'object', patternProperties: { '^(a+)+$': { type: 'number' } }, additionalProperties: false }
    expect((await compileInput(schema, 'tool "t"').validate({ [`${'a'.repeat(60)}!`]: '1' })).problem).toMatch(
      /not allowed/,
    )
  })

  test.for([
    ['a backreference after nested repeats', { pattern: '^(a+)+\\1$' }, `${'a'.repeat(60)}!`],
    ['a billion repeats', { pattern: '((a?){30000}){30000}b' }, 'a'],
    ['a reference to itself', { $ref: '#' }, 1],
  ])('for %s, which refuses an argument and lets a remote result pass', async ([, schema, value]) => {
    expect(await problem(schema, value)).toMatch(/^cannot be checked/)
    expect(await remoteProblem(schema, value)).toBeUndefined()
  })
})

test("a server's result is not faulted for a format, or for a pattern in another language", async () => {
  const at = { oneOf: ['date', 'date-time'].map((format) => ({ type: 'string', format })) }
  const schema = object({ at, id: { pattern: '(?P<id>a)' } })
  expect(await remoteProblem(schema, { at: '2027-01-02T03:04:05', id: 'a' })).toBeUndefined()
  expect(await remoteProblem(schema, { at: 5 })).toBe('at: expected "string"')
})

test('a pattern matches what JavaScript would match, on a text of any length', async () => {
  const atom = fc.constantFrom('a', 'b', '.', '[ab]', '[^a]', '\\w', '\\s', '🍵', '\\p{L}')
  const repeat = fc.constantFrom('', '', '*', '+?', '?', '{2}', '{0,2}')
  const { pattern } = fc.letrec((tie) => ({
    term: fc.oneof(
      { maxDepth: 2 },
      fc.tuple(atom, repeat).map((parts) => parts.join('')),
      fc.constantFrom('^', '$', '\\b'),
      fc.tuple(tie('pattern'), tie('pattern'), repeat).map(([a, b, times]) => `(${a}|${b})${times}`),
      fc.tuple(fc.constantFrom('=', '!', '<=', '<!'), tie('pattern')).map(([kind, inner]) => `(?${kind}${inner})`),
    ),
    pattern: fc.array(tie('term'), { minLength: 1, maxLength: 3 }).map((terms) => terms.join('')),
  }))
  const texts = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', ' ', '🍵', '\n'), maxLength: 6 }), {
    minLength: 8,
  })
  const agrees = async (source, samples) => {
    // The second alternative never matches. Its worst case keeps the pattern from JavaScript's engine.
    const { validate } = compileOutput({ pattern: `(?:${source})|(x*|x){20}y` }, 'tool "t"')
    // V8 may start an empty match inside a surrogate pair, which the language does not allow.
    const native = new RegExp(`^[^]*?(?:${source})`, 'u')
    for (const text of samples) expect((await validate(text)).problem === undefined).toBe(native.test(text))
  }
  await fc.assert(fc.asyncProperty(pattern, texts, agrees), { seed: 1, numRuns: 500 })
})

test('a number in `required` names a field, and a null names none', async () => {
  const { validate } = compileInput({ type: 'object', required: [null, 200] }, 'tool "t"')
  expect((await validate({})).problem).toBe('200: required')
  expect((await validate({ 200: true })).problem).toBeUndefined()
})

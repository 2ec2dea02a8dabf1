import fc from 'fast-check'
import { compileInput } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { runs } from '../fuzz/runs.ts'

/** The same schema with only its Standard Schema side showing, which zod's own converter then writes. */
const convertedByZod = (schema) => compileInput({ '~standard': schema['~standard'] }, 'tool "t"').json
const listed = (schema) => compileInput(schema, 'tool "t"').json

const size = fc.integer({ min: 0, max: 5 })
const bound = fc.integer({ min: -3, max: 3 })

/** A schema, with some of these methods called on it in any order. */
const chained = (start, ...calls) =>
  fc
    .tuple(start, fc.array(fc.oneof(...calls), { maxLength: 3 }))
    .map(([schema, chosen]) => chosen.reduce((made, [name, value]) => made[name](value), schema))
const call = (value, ...names) => fc.tuple(fc.constantFrom(...names), value)
const nothing = fc.constant(undefined)

const { object } = fc.letrec((tie) => ({
  object: fc
    .dictionary(fc.constantFrom('a', 'b', '1', 'type', 'constructor'), tie('field'), {
      maxKeys: 3,
      noNullPrototype: true,
    })
    .map((shape) => z.object(shape)),
  field: chained(
    fc.oneof(
      { maxDepth: 3 },
      chained(fc.constant(z.string()), call(size, 'min', 'max', 'length')),
      chained(
        fc.constantFrom(z.number(), z.int(), z.int32(), z.coerce.number()),
        call(bound, 'gt', 'gte', 'lt', 'lte'),
        call(nothing, 'int', 'positive'),
      ),
      fc.constantFrom(z.boolean(), z.enum(['b', 'a', '2']), z.enum({ One: 1 }), z.email(), z.literal('x')),
      chained(
        tie('field').map((item) => z.array(item)),
        call(size, 'min', 'max'),
      ),
      tie('object'),
    ),
    call(nothing, 'optional', 'optional', 'optional', 'nullable'),
    call(fc.constantFrom('One.', 'Two.'), 'describe'),
    call(fc.constantFrom('x', 0, false), 'default'),
    call(fc.constantFrom({ title: 'Title' }, { examples: [1] }), 'meta'),
  ),
}))

test('a zod object is listed just as zod’s own converter would have it', () => {
  fc.assert(
    fc.property(object, (schema) => void expect(listed(schema)).toEqual(convertedByZod(schema))),
    runs(1000),
  )
})

const Tree = z.object({
  get children() {
    return z.array(Tree)
  },
})

test.each([
  ['recursive', Tree],
  ['strict', z.strictObject({ a: z.string() })],
  ['refined', z.object({ a: z.string() }).refine(() => true)],
  ['named', z.object({ a: z.string().meta({ id: 'Named' }).describe('Inherits.') })],
  ['mirrored', z.object({ a: z.string().meta({ 'x-mcp-header': 'A' }) })],
  ['unbounded', z.object({ a: z.number().max(Number.POSITIVE_INFINITY) })],
  ['partial', z.object({ a: z.string(), b: z.number().default(1) }).partial()],
])('so is a %s one', (_, schema) => {
  expect(listed(schema)).toEqual(convertedByZod(schema))
})

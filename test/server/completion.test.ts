import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import { Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import * as v from 'valibot'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { latch } from '../support/raw-http.ts'

const trip = { type: 'ref/prompt', name: 'trip' }
const input = z.object({ country: z.string(), city: z.string(), seat: z.enum(['aisle', 'window']) })
const desk = (complete, options) => new Registry('desk', '1', options).prompt('trip', { input, complete }, () => 'Go.')
const ask = async (client, name, value = '', { ref = trip, ...options } = {}) =>
  (await client.complete(ref, { name, value }, options)).completion
const numbers = (count) => Array.from({ length: count }, (_, index) => String(index))

test.each([
  [
    'a list goes out unfiltered, unsorted and with its duplicates',
    ['b', 'a', 'b'],
    { values: ['b', 'a', 'b'], total: 3, hasMore: false },
  ],
  ['a long list is cut and counted', numbers(1000), { values: numbers(100), total: 1000, hasMore: true }],
  ['a hundred fit', numbers(100), { values: numbers(100), total: 100, hasMore: false }],
  [
    'a Completion keeps its total',
    { values: ['a'], total: 7, hasMore: false },
    { values: ['a'], total: 7, hasMore: true },
  ],
  [
    'a Completion that is cut gets no invented total',
    { values: numbers(101) },
    { values: numbers(100), hasMore: true },
  ],
  ['a Completion may say only that there is more', { values: ['a'], hasMore: true }, { values: ['a'], hasMore: true }],
])('%s', async (_name, returned, sent) => {
  await everyRevision(
    desk().completions(async () => returned),
    async (client) => expect(await ask(client, 'city', 'zz')).toEqual(sent),
  )
})

test('a registry that declares no completion does not advertise it, and answers anything well-formed with nothing', async () => {
  await everyRevision(desk(undefined, { limits: { completionsPerSecond: 1 } }), async (client) => {
    expect(client.capabilities.completions).toBeUndefined()
    expect((await ask(client, 'seat')).values).toEqual([])
    expect((await ask(client, 'x', 'y'.repeat(2000), { ref: { type: 'ref/prompt', name: 'unknown' } })).values).toEqual(
      [],
    )
  })
})

test('an argument is served by its source, else the handler, else its schema, else with nothing', async () => {
  const registry = desk({ country: ['Peru'] }).completions(({ argument }) =>
    argument.value === 'h' ? ['handler'] : undefined,
  )
  await using client = await connect(registry)
  const values = async (...args) => (await ask(client, ...args)).values
  expect([
    await values('country', 'h'),
    await values('seat', 'h'),
    await values('seat', 'w'),
    await values('city'),
  ]).toEqual([[], ['handler'], ['window'], []])
})

test.each([
  [
    'zod',
    z.object({
      seat: z.enum(['aisle', 'window']).describe('Where.').optional().default('aisle'),
      city: z.string().optional().describe('To.'),
    }),
  ],
  [
    'zod, with literals',
    z.object({ seat: z.union([z.literal('aisle'), z.literal('window')]).nullish(), city: z.string().default('Lima') }),
  ],
  ['arktype', type({ 'seat?': "'aisle' | 'window'", city: "string = 'Lima'" })],
  [
    'valibot',
    toStandardJsonSchema(
      v.object({ seat: v.optional(v.picklist(['aisle', 'window']), 'aisle'), city: v.optional(v.string()) }),
    ),
  ],
  ['JSON Schema', { type: 'object', properties: { seat: { enum: ['aisle', 'window'] }, city: { type: 'string' } } }],
])('optional, described and defaulted arguments complete in %s', async (_library, input) => {
  await using client = await connect(
    new Registry('desk', '1').prompt('trip', { input, complete: { city: ['Lima'] } }, () => 'Go.'),
  )
  expect([(await ask(client, 'seat', 'W')).values, (await ask(client, 'city', 'l')).values]).toEqual([
    ['window'],
    ['Lima'],
  ])
})

describe('no leaks', () => {
  test('only declared arguments reach the handler, and a template by its text', async () => {
    const handler = vi.fn(() => ['x'])
    await using client = await connect(
      desk()
        .resource('gh://{owner}/{repo}', {}, () => '')
        .completions(handler),
    )
    for (const name of ['other', '__proto__']) expect((await ask(client, name)).values).toEqual([])
    expect(handler).not.toHaveBeenCalled()
    await ask(client, 'repo', 'p', {
      ref: { type: 'ref/resource', uri: 'gh://me/p' },
      arguments: { owner: 'me', admin: 'yes' },
    })
    await ask(client, 'city')
    expect(handler.mock.calls.map(([params]) => params)).toEqual([
      {
        ref: { type: 'ref/resource', uri: 'gh://{owner}/{repo}' },
        argument: { name: 'repo', value: 'p' },
        context: { arguments: { owner: 'me' } },
      },
      { ref: trip, argument: { name: 'city', value: '' }, context: { arguments: {} } },
    ])
  })

  test('a source is given the other arguments that are filled in', async () => {
    await using client = await connect(desk({ city: (_typed, filled) => Object.keys(filled) }))
    expect(
      (await ask(client, 'city', '', { arguments: { country: 'PE', seat: '', city: 'Li', other: 'x' } })).values,
    ).toEqual(['country'])
  })

  test('a hidden prompt or template gives the same error as an unknown one, and a scoped one a 403', async () => {
    const options = { visible: () => false, input: z.object({ x: z.string() }), complete: { x: ['secret'] } }
    const hiding = desk()
      .prompt('p', options, () => '')
      .resource('t://{x}', options, () => '')
      .resource('s://{x}', { ...options, visible: undefined, scopes: ['a'] }, () => '')
    await using client = await connect(hiding)
    await using other = await connect(desk().completions())
    for (const ref of [
      { type: 'ref/prompt', name: 'p' },
      { type: 'ref/resource', uri: 't://{x}' },
      { type: 'ref/resource', uri: 't://%zz' },
    ]) {
      const [hidden, unknown] = await Promise.all(
        [client, other].map((one) => ask(one, 'x', '', { ref }).catch((error) => error)),
      )
      expect([hidden.code, hidden.message]).toEqual([-32602, unknown.message])
    }
    await expect(ask(client, 'x', '', { ref: { type: 'ref/resource', uri: 's://{x}' } })).rejects.toThrow(
      'insufficient_scope',
    )
  })
})

test.each([
  [{}, 'ref.type'],
  [{ ref: { type: 'ref/prompt' } }, 'ref.name'],
  [{ ref: trip, argument: { name: 'city' } }, 'argument.value'],
  [{ ref: trip, argument: { name: 'city', value: '' }, context: { arguments: { country: {} } } }, '"country"'],
  [{ ref: trip, argument: { name: 'city', value: 'x'.repeat(1025) } }, 'limits.completionChars'],
])('%j is refused, naming %s', async (params, cause) => {
  await using client = await connect(desk().completions())
  await expect(client.request('completion/complete', params)).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining(cause),
  })
})

test.each([[[1]], ['text'], [{ values: ['a'], total: '7' }]])(
  'a source that returns %j is reported, not passed on',
  async (returned) => {
    const onError = vi.fn()
    await using client = await connect(desk({ city: () => returned }, { onError }))
    await expect(ask(client, 'city')).rejects.toMatchObject({ code: -32603 })
    expect(onError).toHaveBeenCalledOnce()
  },
)

test('each caller has a rate of their own, which recovers', async () => {
  vi.useFakeTimers({ toFake: ['performance'] })
  const registry = desk({ city: ['Lima'] }, { limits: { completionsPerSecond: 2 } })
  const as = (subject) => connect(registry, { principal: { subject, scopes: [] } })
  const [ada, adaAgain, bob] = await Promise.all(['ada', 'ada', 'bob'].map(as))
  await Promise.all([ask(ada, 'city'), ask(ada, 'city')])
  await expect(ask(adaAgain, 'city')).rejects.toThrow('limits.completionsPerSecond')
  expect((await ask(bob, 'city')).values).toEqual(['Lima'])
  vi.advanceTimersByTime(500)
  expect((await ask(ada, 'city')).values).toEqual(['Lima'])
  vi.useRealTimers()
  await Promise.all([ada, adaAgain, bob].map((client) => client.close()))
})

test('a source learns that its request was cancelled', async () => {
  const [started, aborted] = [latch(), latch()]
  const city = (_typed, _filled, { signal }) => {
    signal.addEventListener('abort', () => aborted.open([]))
    started.open()
    return aborted
  }
  await using client = await connect(desk({ city }))
  const controller = new AbortController()
  const asking = ask(client, 'city', '', { signal: controller.signal })
  await started
  controller.abort()
  await expect(asking).rejects.toThrow()
  expect(await aborted).toEqual([])
})

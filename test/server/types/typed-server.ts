// Compiled, never run. Each `@ts-expect-error` is a mistake that must not compile.
import { type } from 'arktype'
import {
  Client,
  choices,
  type Exchange,
  fetchHandler,
  image,
  type Middleware,
  Registry,
  rateLimit,
  result,
} from 'pipit-mcp'
import { nodeHandler, paths, serve, serveStdio } from 'pipit-mcp/node'
import { connect } from 'pipit-mcp/testing'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'

const place = z.object({ country: z.string(), city: z.string().optional(), nights: z.number().default(1) })
const COUNTRIES = ['BR', 'PE'] as const

export const completion = new Registry('travel', '1')
  .prompt(
    'trip',
    {
      input: place,
      complete: {
        country: COUNTRIES,
        nights: choices(async () => ['1', '2'], { ttl: 1000 }),
        city(typed, filled) {
          expectTypeOf(typed).toBeString()
          expectTypeOf(filled).toEqualTypeOf<{ readonly country?: string; readonly nights?: string }>()
          return { values: COUNTRIES, total: 2 }
        },
      },
    },
    (args) => expectTypeOf(args).toEqualTypeOf<{ country: string; city?: string; nights: number }>(),
  )
  .prompt('ark', { input: type({ a: 'string', 'b?': 'string' }), complete: { b: (_, { a }) => [a ?? ''] } }, () => '')
  .prompt(
    'plain',
    { input: { type: 'object', properties: { a: { type: 'string' } } }, complete: { a: ['x'] } },
    () => '',
  )
  .prompt(
    'union',
    { input: z.union([z.object({ id: z.string() }), z.object({ name: z.string() })]), complete: { name: ['x'] } },
    () => '',
  )
  .prompt(
    'transformed',
    { input: z.object({ city: z.string() }).transform(({ city }) => ({ where: city })), complete: { city: ['Lima'] } },
    ({ where }) => where,
  )
  .prompt(
    'renamed',
    // @ts-expect-error: what a transform makes is no argument
    { input: z.object({ city: z.string() }).transform(({ city }) => ({ where: city })), complete: { where: ['Lima'] } },
    () => '',
  )
  // @ts-expect-error: no such argument
  .prompt('typo', { input: place, complete: { town: ['Lima'] } }, () => '')
  // @ts-expect-error: no arguments at all
  .prompt('bare', { complete: { town: ['Lima'] } }, () => '')
  // @ts-expect-error: suggestions are strings
  .prompt('numbers', { input: place, complete: { nights: () => [1, 2] } }, () => '')
  .tool('tool', { input: place, complete: { city: ['Lima'] } }, () => '')
  // @ts-expect-error: no such argument of the tool
  .tool('mistyped', { input: place, complete: { town: ['Lima'] } }, () => '')
  .resource('gh://{owner}/{repo}{?ref}', { complete: { repo: (_, { owner, ref }) => [`${owner}${ref}`] } }, (args) => {
    expectTypeOf(args.owner).toBeString()
    expectTypeOf(args.ref).toEqualTypeOf<string | undefined>()
  })
  .resource('docs://{+path}', { complete: { path: paths('.') } }, ({ path }) => path.length)
  .resource('n://{id}', { input: z.object({ id: z.number() }), complete: { id: ['1'] } }, ({ id }) => id.toFixed())
  // @ts-expect-error: no such variable
  .resource('gh://{owner}', { complete: { repo: ['x'] } }, () => '')
  // @ts-expect-error: no such variable
  .resource('gl://{owner}', {}, ({ repo }) => repo)
  .completions(({ ref, context }) => (ref.type === 'ref/prompt' ? [context.arguments.country ?? ref.name] : undefined))

const output = z.object({ status: z.enum(['ok', 'late']), at: z.number().default(0) })

export const outputs = new Registry('travel', '1')
  .tool('sync', { output }, () => ({ status: 'ok' }))
  .tool('async', { output }, async () => ({ status: 'late', at: 1 }))
  .tool('either', { input: place, output }, async ({ city }) => (city ? { status: 'ok' } : result({ isError: true })))
  .tool('list', { output: z.object({ rows: z.array(z.object({ kind: z.literal('a') })) }) }, () => ({
    rows: [{ kind: 'a' }],
  }))
  .tool('empty', { output: z.object({ rows: z.array(z.string()) }) }, async () => ({ rows: [] }))
  .tool('tree', { output: z.object({ any: z.json(), rest: z.unknown() }) }, () => ({ any: [{ a: [1] }], rest: null }))
  .tool('plain', { output: { type: 'object', properties: { a: { type: 'array' } } } }, () => ({ a: [1] }))
  .tool('pair', { output: z.tuple([z.string(), z.number()]) }, () => ['a', 1])
  .tool('free', {}, async () => [1, image('', 'image/png')])
  .tool('whole', { output }, () => result({ isError: true, content: [{ type: 'text', text: 'No.' }] }))
  // @ts-expect-error: not one of the statuses
  .tool('wrong', { output }, () => ({ status: 'early' }))
  // @ts-expect-error: an image is not the output
  .tool('image', { output }, () => image('', 'image/png'))
  // @ts-expect-error: it has no arguments
  .tool('none', {}, ({ city }) => city)

interface Services {
  db: { count(): number }
}

export const withContext = new Registry('travel', '1', {
  async context(ex): Promise<Services> {
    ex.defer(() => undefined)
    return { db: { count: () => 1 } }
  },
})
  .use(rateLimit({ limit: 1 }))
  .use((_request, ex, next) => (ex.context.db.count() > 0 ? next() : {}))
  .tool('count', {}, (_args, ex) => expectTypeOf(ex.context).toEqualTypeOf<Services>())
  .prompt('p', { input: place, complete: { city: (_typed, _filled, ex) => [String(ex.context.db.count())] } }, () => '')
  .completions((_params, ex) => [String(ex.context.db.count())])

// @ts-expect-error: there is no context
new Registry('travel', '1').tool('count', {}, (_args, ex) => ex.context.db)

export async function questions(ex: Exchange): Promise<void> {
  const answer = await ex.ask('seats', { message: '', schema: z.object({ seats: z.int().default(1) }) })
  // @ts-expect-error: there is content only after an accept
  answer.content.seats
  if (answer.action === 'accept') expectTypeOf(answer.content).toEqualTypeOf<{ seats: number }>()
  await ex.ask('sure', { message: '', fallback: { action: 'accept' } })
  await ex.ask('pay', { message: '', url: 'https://pay.example' })
  // @ts-expect-error: a fallback that accepts needs content
  await ex.ask('seats', { message: '', schema: place, fallback: { action: 'accept' } })
  // @ts-expect-error: a question is a form or a URL
  await ex.ask('both', { message: '', schema: place, url: 'https://pay.example' })
  expectTypeOf((await ex.sample('say', { messages: 'Hi' })).text).toBeString()

  expectTypeOf(await ex.once('id', async () => ({ id: 1, tags: ['a'] }))).toEqualTypeOf<{
    id: number
    tags: string[]
  }>()
  expectTypeOf(await ex.once('nothing', async () => {})).toBeVoid()
  expectTypeOf(await ex.once('json', () => z.json().parse(1))).not.toBeAny()
  // A step's result has been through JSON.
  expectTypeOf((await ex.once('row', () => ({ at: new Date() }))).at).toBeString()
}

declare function takesPlain(registry: Registry): void
declare function takesServices(registry: Registry<Services>): void
declare const logging: Middleware

takesPlain(completion)
takesPlain(outputs)
takesServices(withContext.use(logging))
// @ts-expect-error: it has no such context
takesServices(outputs)

export function addPing<Context>(registry: Registry<Context>): void {
  registry.tool('ping', {}, () => 'pong')
}
addPing(withContext)

for (const registry of [completion, withContext]) {
  await serve(registry)
  serveStdio(registry)
  nodeHandler(registry)
  fetchHandler(registry)
  await connect(registry)
  new Client(registry)
}

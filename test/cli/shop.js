// What the command's tests talk to.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { assistant, image, Registry, ToolError, user } from 'pipit-mcp'
import { tasks } from 'pipit-mcp/tasks'
import { z } from 'zod'

const RUDE = 'a\x1b]0;title\x07\x9b31m\u202e\rb'
const CITIES = { Portugal: ['Lisbon', 'Porto'], Poland: ['Warsaw', 'Poznań'] }
const PICTURE = image(new Uint8Array([0, 27, 255]), 'image/png')
const same = (value) => value

export default new Registry('shop', '1')
  .extension(tasks())
  .tool('add', { description: 'Adds.', input: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => a + b)
  .tool(
    'echo',
    {
      input: z
        .object({
          text: z.string(),
          count: z.int(),
          flag: z.boolean(),
          size: z.enum(['small', 'large']),
          sizes: z.array(z.number()),
          options: z.object({ deep: z.boolean() }),
        })
        .partial(),
    },
    same,
  )
  .tool('fail', {}, () => {
    throw new ToolError('Out of stock.')
  })
  .tool('picture', {}, () => PICTURE)
  .tool('album', {}, () => [PICTURE, PICTURE])
  .tool('bake', { task: 'required' }, () => 'baked')
  .tool('flood', {}, () => 'line\n'.repeat(500_000))
  .tool('environment', {}, () => process.env.SHOP_KEY)
  .tool('order', {}, async (_, ex) => {
    const schema = z.object({ count: z.int().max(9), size: z.enum(['small', 'large']).default('small') })
    return JSON.stringify(await ex.ask('details', { message: 'What will it be?', schema }))
  })
  .tool('season', {}, async (_, ex) => {
    const schema = z.object({ spices: z.array(z.enum(['salt, coarse', 'salt', 'mace', '[none]'])) })
    return JSON.stringify(await ex.ask('spices', { message: 'With what?', schema }))
  })
  .tool('erase', {}, async (_, ex) => `answer: ${(await ex.ask('sure', { message: `Erase ${RUDE}?` })).action}`)
  .tool('hang', {}, async (_, ex) => {
    const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)'], { stdio: 'ignore' })
    await ex.progress(1, 4, RUDE)
    console.error(`processes ${process.pid} ${child.pid}.`)
    await once(ex.signal, 'abort')
    console.error('saw the cancellation')
  })
  .tool('rude', { description: RUDE }, async (_, ex) => {
    console.error(`stderr ${RUDE}`)
    await ex.log('warning', RUDE, RUDE)
    return RUDE
  })
  .prompt(`rude ${RUDE}`, {}, () => RUDE)
  .prompt('rude', { input: z.object({ word: z.string() }), complete: { word: () => [RUDE, 'two\nlines'] } }, () => {
    throw new ToolError(RUDE)
  })
  .prompt(
    'trip',
    {
      input: z.object({ country: z.string(), city: z.string() }),
      complete: {
        country: Object.keys(CITIES),
        city: (typed, { country }) => (CITIES[country] ?? []).filter((city) => city.startsWith(typed)),
      },
    },
    ({ country, city }) => `Visit ${city} in ${country}.`,
  )
  .prompt('chat', {}, () => [user('Hello'), assistant('Hi')])
  .prompt('show', {}, () => [user('Show me'), assistant(PICTURE)])
  .resource('shop://closed', {}, () => {
    throw new ToolError('Closed for lunch.')
  })
  .resource('shop://rude', {}, () => RUDE)
  .resource(
    'shop://items/{id}',
    { name: 'item', complete: { id: Array.from({ length: 1000 }, (_, index) => `item ${index}`) } },
    same,
  )

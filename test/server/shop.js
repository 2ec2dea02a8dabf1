// The registry that the table of behaviours runs against, in the test's process or in one of its own.
import { once } from 'node:events'
import { assistant, audio, embed, image, link, NotFound, Registry, result, ToolError, text } from 'pipit-mcp'
import { z } from 'zod'
import { LAYOUTS } from './layouts.js'

const SECRET = 'postgres://admin:hunter2@db'
const icons = [{ src: 'https://shop.example/icon.png', mimeType: 'image/png' }]
const annotations = { priority: 1, lastModified: '2027-01-01T00:00:00Z' }
const about = { title: 'A title', description: 'A description.', icons, _meta: { 'example.shop/tag': 1 } }

function leak() {
  throw new Error(SECRET)
}

export function shop(layout = 'direct') {
  const events = []
  const options = {
    title: 'Shop',
    description: 'Sells things.',
    websiteUrl: 'https://shop.example',
    icons,
    instructions: 'Be brief.',
    pageSize: 7,
    limits: { messageBytes: 200_000 },
    onError: (error, { id }) => events.push(`${id} ${error.message}`),
  }
  const registry = new Registry('shop', '1.0', options)
  const input = (shape) => ({ input: z.object(shape) })
  registry
    .tool(
      'add',
      { ...about, ...input({ a: z.number(), b: z.number() }), annotations: { readOnlyHint: true } },
      ({ a, b }) => a + b,
    )
    .tool('events', {}, () => events.splice(0))
    .tool('echo', input({ tags: z.array(z.string()), count: z.number(), note: z.string().optional() }), (args) => args)
    .tool('route', input({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }), ({ region }) => region)
    .tool(
      'stock',
      { ...input({ fail: z.string().optional() }), output: z.object({ count: z.number() }) },
      ({ fail }) => {
        if (fail === 'openly') throw new ToolError('Out of stock.')
        return { count: fail ? SECRET : 3, cost: SECRET }
      },
    )
    .tool('sizes', { output: z.array(z.number()) }, () => [38, 40])
    .tool('lookalike', {}, () => ({ content: [{ type: 'text', text: 'data' }], isError: true }))
    .tool('whole', {}, () => result({ content: [{ type: 'text', text: 'No.' }], isError: true }))
    .tool('media', {}, () => [
      text('Look', { annotations, _meta: { a: 1 } }),
      image(new Uint8Array([1, 2, 3, 4]), 'image/png'),
      audio(new Uint8Array([5, 6]), 'audio/wav'),
      link('shop://about', { name: 'about', title: 'About', icons }),
      embed('shop://note', 'A note.'),
      new Uint8Array([7]),
    ])
    .tool('leak', {}, leak)
    .tool('large', input({ size: z.number() }), ({ size }) => 'x'.repeat(size))
    .tool('hidden', { visible: (principal) => principal }, () => 'secret')
    .tool('scoped', { scopes: ['write'] }, () => 'written')
    .tool('work', {}, async (_, { progress, log }) => {
      await progress(1, 3, 'one')
      await progress(1, 3, 'again')
      await log('debug', 'quiet')
      await log('warning', { loud: true }, 'worker')
      await progress(3, 3)
      setTimeout(() => progress(4, 4), 0)
      return 'done'
    })
    .tool('wait', {}, async (_, ex) => {
      const aborted = once(ex.signal, 'abort')
      ex.progress(1)
      await aborted
      events.push('aborted')
    })
    .tool('book', input({ city: z.string() }), async ({ city }, ex) => {
      const quote = await ex.once('quote', () => events.push('quoted') && { at: new Date(0) })
      const schema = z.object({ seats: z.int().min(1), seat: z.enum(['aisle', 'window']).default('aisle') })
      const answer = await ex.ask('confirm', { message: `Book ${city}?`, schema })
      if (answer.action !== 'accept') return answer.action
      await ex.once('charge', () => events.push('charged'))
      await ex.ask('receipt', { message: 'A receipt?' })
      return { ...answer.content, at: quote.at }
    })
    .tool('survey', {}, async (_, ex) => {
      const [sampled, { roots }, asked] = await Promise.all([
        ex.sample('idea', { messages: 'An idea?' }),
        ex.roots('roots'),
        ex.ask('like', { message: 'Like it?', fallback: { action: 'decline' } }),
      ])
      return [sampled.text, roots[0].uri, asked.action, asked.asked]
    })
    .tool('pay', {}, (_, ex) =>
      ex.ask('pay', { message: 'Pay here.', url: 'https://pay.example/1', fallback: { action: 'cancel' } }),
    )
    .tool('cart', input({ id: z.string().optional() }), async ({ id }, ex) => {
      const cart = id ? await ex.handles.open(id) : await ex.handles.create()
      return { id: cart.id, items: await cart.update('items', (count = 0) => count + 1) }
    })
    .tool('visits', {}, (_, ex) => ex.session?.update('visits', (count = 0) => count + 1) ?? 'no session')
    .tool('change', {}, async () => {
      registry.tool('new', {}, () => 'new')
      registry.remove('resource', 'shop://old/{name}')
      await registry.notify.resourceUpdated('shop://logo')
      await registry.notify.resourceUpdated('shop://about')
    })
    .prompt(
      'order',
      {
        ...about,
        input: z.object({
          item: z.string().meta({ title: 'Item' }),
          count: z.coerce.number().optional(),
          limit: z.number().optional(),
          gift: z.boolean().optional(),
          size: z.enum(['small', 'medium', 'large']).optional(),
        }),
        complete: { item: ['Café crème', 'Cocoa', 'Tea'], count: leak },
      },
      (args) => [JSON.stringify(args), assistant('Anything else?')],
    )
    .prompt('greet', {}, async (_, ex) => (await ex.sample('greeting', { messages: 'Greet.' })).text)
    .prompt('refuse', input({ how: z.string() }), ({ how }) => {
      if (how === 'openly') throw new ToolError('Closed today.')
      leak()
    })
    .resource(
      'shop://about',
      { ...about, name: 'about', annotations, cache: { ttlMs: 0, scope: 'public' } },
      () => 'Hi.',
    )
    .resource('shop://logo', { mimeType: 'image/png' }, () => new Uint8Array([1, 2, 3]))
    .resource('shop://roots', {}, async (_, ex) => (await ex.roots('roots')).roots)
    .resource('shop://old/{name}', { complete: { name: ['a'] } }, () => 'old')
    .resource('docs://{+path}{?rev}', about, (variables) => variables)
    .resource(
      'gh://{owner}/{repo}',
      {
        complete: { repo: (typed, filled) => [JSON.stringify({ typed, filled })], owner: () => Array(1000).fill('o') },
      },
      ({ owner, repo }) => {
        if (repo === 'gone') throw new NotFound()
        return repo === 'leak' ? leak() : `${owner} ${repo}`
      },
    )
  return LAYOUTS[layout].around(registry, 'shop', options)
}

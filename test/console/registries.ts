import { assistant, audio, embed, image, link, Registry, result, ToolError, user } from 'pipit-mcp'
import { type ServeOptions, serve } from 'pipit-mcp/node'
import { onTestFinished } from 'vitest'
import { z } from 'zod'

/** Would set `window.injected`, or at least make an element, if it were ever taken as markup. */
export const MARKUP = '<img id="injected" src="/injected" onerror="window.injected=1"><b>&amp;</b>'

const SVG = Buffer.from(
  '<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40"><script>top.injected=1</script><circle cx="20" cy="20" r="16"/></svg>',
)
/** A second of silence: 8-bit mono at 8 kHz. */
const WAV = Buffer.concat([
  Buffer.from('52494646641f000057415645666d74201000000001000100401f0000401f00000100080064617461401f0000', 'hex'),
  Buffer.alloc(8000, 128),
])

/** Serves with the console until the test ends. */
export async function served(registry, options: ServeOptions = {}) {
  const server = await serve(registry, { port: 0, console: true, drainMs: 100, ...options })
  onTestFinished(() => server.close())
  return { ...server, consoleUrl: server.consoleUrl as string }
}

/** Has markup wherever a server can put text. */
export function markupRegistry() {
  const described = { title: MARKUP, description: MARKUP }
  const input = { type: 'object', properties: { [MARKUP]: { type: 'string', description: MARKUP } } }
  return new Registry(MARKUP, MARKUP, { instructions: MARKUP })
    .prompt(MARKUP, { ...described, input, complete: { [MARKUP]: [MARKUP] } }, (args) => [
      user(args[MARKUP]),
      assistant(MARKUP),
    ])
    .resource('markup://page', { ...described, name: MARKUP, mimeType: 'text/html' }, () => MARKUP)
    .tool('markup', described, async (_, ex) => {
      await ex.log('warning', MARKUP, MARKUP)
      const schema = { type: 'object', properties: { pick: { type: 'string', title: MARKUP, enum: [MARKUP] } } }
      const { content } = await ex.ask('pick', { message: MARKUP, schema })
      return [
        content.pick,
        { [MARKUP]: MARKUP },
        image(SVG, 'image/svg+xml'),
        link('javascript:window.injected=1', { name: MARKUP }),
        embed('markup://file', Buffer.from(MARKUP), { mimeType: 'text/html' }),
      ]
    })
    .tool('fail', {}, () => {
      throw new ToolError(MARKUP)
    })
}

/** One tool for each kind of field, result and question. */
export function workshop() {
  const order = z.object({
    name: z.string().describe('Who it is for'),
    count: z.int().min(1).max(9),
    ratio: z.number().optional(),
    gift: z.boolean().optional(),
    size: z.enum(['small', 'large']).default('small'),
    day: z.iso.date().optional(),
    extras: z.array(z.enum(['wrap', 'card', 'ribbon'])).optional(),
    notes: z.array(z.string()).optional(),
    address: z.object({ street: z.string(), floor: z.int().nullable().optional() }).optional(),
    parts: z.array(z.object({ id: z.int() })).optional(),
    grid: z.array(z.array(z.number())).optional(),
  })
  return new Registry('workshop', '1.0')
    .tool('order', { input: order, annotations: { destructiveHint: true } }, (args) => args)
    .tool('media', {}, () => [
      image(SVG, 'image/svg+xml'),
      audio(WAV, 'audio/wav'),
      '{"id":12345678901234567890,"tags":[]}',
      link('shop://items/7', { name: 'Item seven' }),
    ])
    .tool('long', {}, () => `${'x'.repeat(1_000_000)}the end`)
    .tool('table', {}, () => `${'i'.padEnd(70)}1\n${'W'.repeat(60).padEnd(70)}2`)
    .tool('malformed', {}, () => result({ content: [{ type: 'resource' } as never] }))
    .tool('summarize', {}, async (_, ex) => {
      const { text } = await ex.sample('summary', { systemPrompt: 'Be brief.', messages: 'What is a pipit?' })
      return `The model said: ${text}`
    })
    .tool('visit', { input: z.object({ url: z.string() }) }, async ({ url }, ex) => {
      return (await ex.ask('visit', { message: 'Sign in to go on.', url })).action
    })
    .tool('two_questions', {}, async (_, ex) => {
      const answers = await Promise.all(['first', 'second'].map((key) => ex.ask(key, { message: `The ${key}?` })))
      return answers.map(({ action }) => action).join()
    })
    .resource('shop://items/{id}', {}, ({ id }) => `Item ${id}`)
    .resource('shop://shelf{/steps*}{?sort}', { complete: { steps: ['north', 'south'] } }, (variables) => variables)
}

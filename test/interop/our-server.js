// What the official clients are tried against. Run as a program, it serves stdio.
import { fileURLToPath } from 'node:url'
import { Registry } from 'pipit-mcp'
import { serveStdio } from 'pipit-mcp/node'
import { z } from 'zod'

const LANGUAGES = ['python', 'rust', 'go', 'ruby']
const REGIONS = ['eu-west', 'eu-north', 'us-east']
const CITIES = { PE: ['Lima', 'Cusco'], JP: ['Tokyo', 'Kyoto'] }

export function catalog() {
  let charges = 0
  return new Registry('catalog', '1.0')
    .prompt('review', { input: z.object({ language: z.string() }) }, ({ language }) => `Review my ${language}.`)
    .resource('deploy://regions/{region}', { name: 'region' }, ({ region }) => ({ region, healthy: true }))
    .resource(
      'trip://{country}/{city}',
      { name: 'trip', complete: { city: (_, { country }) => CITIES[country] ?? [] } },
      ({ city }) => city,
    )
    .completions(({ argument }) =>
      (argument.name === 'language' ? LANGUAGES : REGIONS).filter((name) => name.startsWith(argument.value)),
    )
    .tool(
      'add',
      { input: z.object({ a: z.number(), b: z.number() }), output: z.object({ sum: z.number() }) },
      ({ a, b }) => ({ sum: a + b }),
    )
    .tool('work', {}, async (_, ex) => {
      await ex.progress(1, 2)
      // The official clients drop progress that arrives in the same read as the result.
      await ex.roots('roots')
      return 'done'
    })
    .tool('book', { input: z.object({ city: z.string() }) }, async ({ city }, ex) => {
      const answer = await ex.ask('confirm', { message: `Book ${city}?`, schema: z.object({ seats: z.number() }) })
      if (answer.action !== 'accept') return answer.action
      return `${answer.content.seats} to ${city}, charge ${await ex.once('charge', () => ++charges)}`
    })
    .tool('think', {}, async (_, ex) => {
      const messages = [{ role: 'user', content: { type: 'text', text: 'Hello' } }]
      return (await ex.sample('reply', { messages, maxTokens: 5 })).content.text
    })
    .tool('change', {}, async (_, ex) => {
      await ex.notify.resourceUpdated('trip://PE/Lima')
      return 'changed'
    })
    .tool('cut', {}, () => 'tea 🍵'.slice(0, 5))
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await serveStdio(catalog())

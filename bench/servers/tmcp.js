import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod'
import { McpServer } from 'tmcp'
import * as catalog from './catalog.js'
import { consent, language, sum, trip, withSchemas } from './schemas.js'

const { CONFIG_URI, INFO, SMALL_TEXT, contents, text } = catalog

function create({ searches, templates }) {
  const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, completions: {} }
  const server = new McpServer(INFO, { adapter: new ZodJsonSchemaAdapter(), capabilities })
  server.tool({ name: 'add', schema: sum }, ({ a, b }) => text(a + b))
  // tmcp takes no plain JSON Schema. This tool only keeps the list at the same length.
  server.tool({ name: 'add_plain', schema: sum }, ({ a, b }) => text(a + b))
  server.tool({ name: 'report' }, () => text(catalog.largeText()))
  server.tool({ name: 'work' }, async () => {
    server.progress(1, 2)
    await catalog.nextTurn()
    return text('Done')
  })
  server.tool({ name: 'book', schema: trip, replayable: true }, async ({ city }) => {
    const answer = await server.elicitation(`Book ${city}?`, consent, { key: 'confirm' })
    return text(answer.content?.confirm ? `Booked ${city}` : 'Cancelled')
  })
  server.tool({ name: 'touch' }, () => {
    server.changed('resource', CONFIG_URI)
    return text('Touched')
  })
  for (const tool of withSchemas(searches)) server.tool(tool, ({ query }) => text(`Found ${query}`))
  const complete = { language: (typed) => ({ completion: { values: catalog.languagesFor(typed) } }) }
  server.prompt({ name: 'review', schema: language, complete }, (input) => catalog.review(input.language))
  server.resource({ name: 'config', uri: CONFIG_URI }, (uri) => contents(uri, SMALL_TEXT))
  for (const template of templates) server.template(template, (uri, { id }) => contents(uri, `Row ${id}`))
  return server
}

export async function http(setup) {
  const [{ HttpTransport }, { listenFetch }] = await Promise.all([
    import('@tmcp/transport-http'),
    import('./listen.js'),
  ])
  const transport = new HttpTransport(create(setup), { path: '/mcp' })
  return listenFetch((request) => transport.respond(request), setup.issuer)
}

export async function stdio(setup) {
  const { StdioTransport } = await import('@tmcp/transport-stdio')
  new StdioTransport(create(setup)).listen()
}

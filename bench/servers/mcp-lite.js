import { InMemoryClientRequestAdapter, InMemorySessionAdapter, McpServer, StreamableHttpTransport } from 'mcp-lite'
import { z } from 'zod'
import * as catalog from './catalog.js'
import { listenFetch } from './listen.js'
import { language, sum, trip, withSchemas } from './schemas.js'

const { CONFIG_URI, CONSENT_FORM, INFO, PLAIN_SUM, SMALL_TEXT, contents, text } = catalog

export function http({ searches, templates, issuer }) {
  const server = new McpServer({ ...INFO, schemaAdapter: (schema) => z.toJSONSchema(schema) })
  if (issuer) server.use((_, next) => next())
  server.tool('add', { inputSchema: sum, handler: ({ a, b }) => text(a + b) })
  server.tool('add_plain', { inputSchema: PLAIN_SUM, handler: ({ a, b }) => text(a + b) })
  server.tool('report', { handler: () => text(catalog.largeText()) })
  server.tool('work', {
    async handler(_, context) {
      await context.progress?.({ progress: 1, total: 2 })
      await catalog.nextTurn()
      return text('Done')
    },
  })
  server.tool('book', {
    inputSchema: trip,
    async handler({ city }, context) {
      const answer = await context.elicit({ message: `Book ${city}?`, schema: CONSENT_FORM })
      return text(answer.content?.confirm ? `Booked ${city}` : 'Cancelled')
    },
  })
  // mcp-lite has no resource updates. This tool only keeps the list at the same length.
  server.tool('touch', { handler: () => text('Touched') })
  for (const { name, description, schema } of withSchemas(searches)) {
    server.tool(name, { description, inputSchema: schema, handler: ({ query }) => text(`Found ${query}`) })
  }
  server.prompt('review', { arguments: language, handler: (input) => catalog.review(input.language) })
  server.resource(CONFIG_URI, { name: 'config' }, (uri) => contents(uri.href, SMALL_TEXT))
  for (const { name, uri } of templates)
    server.resource(uri, { name }, ({ href }, { id }) => contents(href, `Row ${id}`))

  const transport = new StreamableHttpTransport({
    sessionAdapter: new InMemorySessionAdapter({ maxEventBufferSize: 1024 }),
    clientRequestAdapter: new InMemoryClientRequestAdapter({ defaultTimeoutMs: 30_000 }),
  })
  return listenFetch(transport.bind(server), issuer)
}

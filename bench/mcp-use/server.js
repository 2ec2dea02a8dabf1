// mcp-use needs a newer Node than the other peers, so it is a package of its own.
import { z } from 'zod'
import * as catalog from '../servers/catalog.js'
import { listenFetch } from '../servers/listen.js'
import { consent, sum, trip, withSchemas } from '../servers/schemas.js'

// By default it reports its use to its makers.
process.env.MCP_USE_ANONYMIZED_TELEMETRY = 'false'
const { acceptedContent, completable, inputRequired, MCPServer } = await import('mcp-use')

const { CONFIG_URI, INFO, SMALL_TEXT, contents, text } = catalog

export function http({ searches, templates, issuer }) {
  const server = new MCPServer({ ...INFO, logging: { enabled: false } })
  server.tool({ name: 'add', inputSchema: sum }, ({ a, b }) => text(a + b))
  // mcp-use takes no plain JSON Schema. This tool only keeps the list at the same length.
  server.tool({ name: 'add_plain', inputSchema: sum }, ({ a, b }) => text(a + b))
  server.tool({ name: 'report' }, () => text(catalog.largeText()))
  server.tool({ name: 'work' }, async (_, context) => {
    await context.reportProgress(1, 2)
    await catalog.nextTurn()
    return text('Done')
  })
  server.tool({ name: 'book', inputSchema: trip }, ({ city }, { inputResponses }) => {
    if (acceptedContent(inputResponses, 'confirm', consent)?.confirm) return text(`Booked ${city}`)
    const confirm = inputRequired.elicit({ message: `Book ${city}?`, requestedSchema: consent })
    return inputRequired({ inputRequests: { confirm } })
  })
  server.tool({ name: 'touch' }, async () => {
    await server.notifyResourceUpdated(CONFIG_URI)
    return text('Touched')
  })
  for (const { name, description, schema } of withSchemas(searches)) {
    server.tool({ name, description, inputSchema: schema }, ({ query }) => text(`Found ${query}`))
  }
  const schema = z.object({ language: completable(z.string(), catalog.languagesFor) })
  server.prompt({ name: 'review', schema }, ({ language }) => catalog.review(language))
  server.resource({ name: 'config', uri: CONFIG_URI }, (uri) => contents(uri, SMALL_TEXT))
  for (const { name, uri } of templates) {
    server.resourceTemplate({ name, uriTemplate: uri }, (uri, { id }) => contents(uri, `Row ${id}`))
  }
  return listenFetch(server.fetch, issuer)
}

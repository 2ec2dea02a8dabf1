import * as sdk from '@modelcontextprotocol/server'
import { z } from 'zod'
import * as catalog from './catalog.js'
import { consent, sum, trip, withSchemas } from './schemas.js'

const { CONFIG_URI, INFO, PLAIN_SUM, SMALL_TEXT, contents, text } = catalog

/** This SDK wants a new server for each modern request. All that can be shared between them is made once. */
function factory({ searches, templates }, touch) {
  const tools = withSchemas(searches)
  const rows = templates.map(({ name, uri }) => [name, new sdk.ResourceTemplate(uri, { list: undefined })])
  const plainSum = sdk.fromJsonSchema(PLAIN_SUM)
  const argsSchema = z.object({ language: sdk.completable(z.string(), catalog.languagesFor) })

  return () => {
    const server = new sdk.McpServer(INFO, { capabilities: { resources: { subscribe: true } } })
    server.registerTool('add', { inputSchema: sum }, ({ a, b }) => text(a + b))
    server.registerTool('add_plain', { inputSchema: plainSum }, ({ a, b }) => text(a + b))
    server.registerTool('report', {}, () => text(catalog.largeText()))
    server.registerTool('work', {}, async ({ mcpReq }) => {
      const params = { progressToken: mcpReq._meta?.progressToken, progress: 1, total: 2 }
      if (params.progressToken) await mcpReq.notify({ method: 'notifications/progress', params })
      await catalog.nextTurn()
      return text('Done')
    })
    server.registerTool('book', { inputSchema: trip }, ({ city }, { mcpReq }) => {
      if (sdk.acceptedContent(mcpReq.inputResponses, 'confirm', consent)?.confirm) return text(`Booked ${city}`)
      const confirm = sdk.inputRequired.elicit({ message: `Book ${city}?`, requestedSchema: consent })
      return sdk.inputRequired({ inputRequests: { confirm } })
    })
    server.registerTool('touch', {}, async () => {
      await touch(server)
      return text('Touched')
    })
    for (const { name, description, schema } of tools) {
      server.registerTool(name, { description, inputSchema: schema }, ({ query }) => text(`Found ${query}`))
    }
    server.registerPrompt('review', { argsSchema }, ({ language }) => catalog.review(language))
    server.registerResource('config', CONFIG_URI, {}, (uri) => contents(uri, SMALL_TEXT))
    for (const [name, template] of rows) {
      server.registerResource(name, template, {}, (uri, { id }) => contents(uri, `Row ${id}`))
    }
    return server
  }
}

export async function http(setup) {
  const { listenFetch } = await import('./listen.js')
  const create = factory(setup, () => modern.notify.resourceUpdated(CONFIG_URI))
  const modern = sdk.createMcpHandler(create, { legacy: 'reject' })
  const sessions = new Map()

  async function openSession(request) {
    const transport = new sdk.WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      enableJsonResponse: !setup.streams,
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: (id) => sessions.delete(id),
    })
    await create().connect(transport)
    return transport.handleRequest(request)
  }

  return listenFetch((request) => {
    if (request.headers.has('mcp-method')) return modern.fetch(request)
    return sessions.get(request.headers.get('mcp-session-id'))?.handleRequest(request) ?? openSession(request)
  }, setup.issuer)
}

export async function stdio(setup) {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio')
  serveStdio(factory(setup, ({ server }) => server.sendResourceUpdated({ uri: CONFIG_URI })))
}

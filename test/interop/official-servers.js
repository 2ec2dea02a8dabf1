// The same small server on both generations of the official SDK. Run as a program, it serves stdio: v1 or v2.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { fileURLToPath } from 'node:url'
import { z } from 'zod'

const INFO = { name: 'official', version: '1.0' }
const LANGUAGES = ['python', 'rust', 'go', 'ruby']
const CITIES = { PE: ['Lima', 'Cusco'], JP: ['Tokyo', 'Kyoto'] }
const SEATS = { type: 'object', properties: { seats: { type: 'integer', default: 2 } } }

const text = (said) => ({ content: [{ type: 'text', text: String(said) }] })
const booked = (city, { action, content }) => text(action === 'accept' ? `${content.seats} to ${city}` : action)

function catalog({ McpServer, ResourceTemplate, completable }, fields) {
  const server = new McpServer(INFO, { instructions: 'Be brief.' })
  server.registerTool(
    'add',
    { inputSchema: fields({ a: z.number(), b: z.number() }), outputSchema: fields({ sum: z.number() }) },
    ({ a, b }) => ({ ...text(a + b), structuredContent: { sum: a + b } }),
  )
  const language = completable(z.string(), (typed) => LANGUAGES.filter((name) => name.startsWith(typed)))
  server.registerPrompt('review', { argsSchema: fields({ language }) }, (args) => ({
    messages: [{ role: 'user', content: { type: 'text', text: `Review my ${args.language}.` } }],
  }))
  const complete = { city: (_, context) => CITIES[context?.arguments?.country] ?? [] }
  const template = new ResourceTemplate('trip://{country}/{city}', { list: undefined, complete })
  server.registerResource('trip', template, {}, (uri, { city }) => ({ contents: [{ uri: uri.href, text: city }] }))
  return server
}

const halfWay = ({ progressToken }) => ({
  method: 'notifications/progress',
  params: { progressToken, progress: 1, total: 2 },
})

async function v1() {
  const sdk = {
    ...(await import('@modelcontextprotocol/sdk/server/mcp.js')),
    ...(await import('@modelcontextprotocol/sdk/server/completable.js')),
  }
  return () => {
    const server = catalog(sdk, (shape) => shape)
    server.registerTool('work', {}, async (extra) => {
      await extra.sendNotification(halfWay(extra._meta))
      return text('done')
    })
    server.registerTool('book', { inputSchema: { city: z.string() } }, async ({ city }, { requestId }) => {
      const question = { message: `Book ${city}?`, requestedSchema: SEATS }
      return booked(city, await server.server.elicitInput(question, { relatedRequestId: requestId }))
    })
    server.registerTool('change', {}, () => {
      server.sendToolListChanged()
      return text('changed')
    })
    return server
  }
}

async function v2(changed = (server) => server.sendToolListChanged()) {
  const sdk = await import('@modelcontextprotocol/server')
  return () => {
    const server = catalog(sdk, z.object)
    server.registerTool('work', {}, async ({ mcpReq }) => {
      await mcpReq.notify(halfWay(mcpReq._meta))
      return text('done')
    })
    server.registerTool('book', { inputSchema: z.object({ city: z.string() }) }, ({ city }, { mcpReq }) => {
      if (mcpReq.inputResponses?.confirm) return booked(city, mcpReq.inputResponses.confirm)
      const confirm = sdk.inputRequired.elicit({ message: `Book ${city}?`, requestedSchema: SEATS })
      return sdk.inputRequired({ inputRequests: { confirm } })
    })
    server.registerTool('change', {}, () => {
      changed(server)
      return text('changed')
    })
    return server
  }
}

async function listen(handle) {
  const server = createServer(handle)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => {
    server.close()
    server.closeAllConnections()
  }
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, close }
}

function withSessions(Transport, create) {
  const sessions = new Map()
  return async (request, response) => {
    let transport = sessions.get(request.headers['mcp-session-id'])
    if (!transport) {
      const onsessioninitialized = (id) => sessions.set(id, transport)
      transport = new Transport({ sessionIdGenerator: () => crypto.randomUUID(), onsessioninitialized })
      await create().connect(transport)
    }
    await transport.handleRequest(request, response)
  }
}

export async function v1Streamable() {
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js')
  return listen(withSessions(StreamableHTTPServerTransport, await v1()))
}

export async function v1Sse() {
  const { SSEServerTransport } = await import('@modelcontextprotocol/sdk/server/sse.js')
  const create = await v1()
  const sessions = new Map()
  return listen(async (request, response) => {
    if (request.method === 'GET') {
      const transport = new SSEServerTransport('/messages', response)
      sessions.set(`/messages?sessionId=${transport.sessionId}`, transport)
      await create().connect(transport)
    } else if (sessions.has(request.url)) await sessions.get(request.url).handlePostMessage(request, response)
    else response.writeHead(404).end()
  })
}

export async function v2Streamable() {
  const { createMcpHandler } = await import('@modelcontextprotocol/server')
  const { NodeStreamableHTTPServerTransport, toNodeHandler } = await import('@modelcontextprotocol/node')
  const handler = createMcpHandler(await v2(() => handler.notify.toolsChanged()), { legacy: 'reject' })
  const modern = toNodeHandler(handler)
  const legacy = withSessions(NodeStreamableHTTPServerTransport, await v2())
  return listen((request, response) => (request.headers['mcp-method'] ? modern : legacy)(request, response))
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  if (process.argv[2] === 'v2') (await import('@modelcontextprotocol/server/stdio')).serveStdio(await v2())
  else {
    const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js')
    await (await v1())().connect(new StdioServerTransport())
  }
}

// One contender's server of events, in a process of its own: node server.js pipit|official
import { setImmediate as nextTurn } from 'node:timers/promises'
import { z } from 'zod'
import { listenFetch } from '../servers/listen.js'

const NAME = 'incident.created'
const input = z.object({ service: z.string() })
const payload = z.object({ number: z.number(), service: z.string(), title: z.string() })
const BURST = 20

const CONTENDERS = {
  async pipit() {
    const { Registry } = await import('../../dist/index.js')
    const { events } = await import('../../dist/events.js')
    const { serve } = await import('../../dist/node.js')
    const feed = events().type(NAME, { input, payload, match: (data, args) => data.service === args.service })
    const { url } = await serve(new Registry('ops', '1.0').extension(feed), { port: 0 })
    return { url, emit: (data) => feed.emit(NAME, data) }
  },
  async official() {
    const { createMcpHandler, McpServer } = await import('@modelcontextprotocol/server')
    const { EventsExtension } = await import('@modelcontextprotocol/server/ext/events')
    const events = new EventsExtension({ maxSubscriptions: 20_000 })
    const type = events.registerEvent(NAME, {
      emitOnly: true,
      replay: true,
      inputSchema: input,
      payloadSchema: payload,
      match: (_context, { data }, args) => data.service === args.service,
    })
    const handler = createMcpHandler(() => new McpServer({ name: 'ops', version: '1.0' }, { extensions: [events] }))
    return { url: await listenFetch((request) => handler.fetch(request)), emit: (data) => type.emit({ data }) }
  },
}

const { url, emit } = await CONTENDERS[process.argv[2]]()
let number = 0

// Emits so many events, and answers with the processor time used so far.
process.on('message', async (count) => {
  for (let sent = 1; sent <= count; sent++) {
    await emit({ number: number++, service: 'db', title: 'The connection pool is exhausted' })
    if (sent % BURST === 0) await nextTurn()
  }
  const { user, system } = process.cpuUsage()
  process.send((user + system) / 1e6)
})
process.on('disconnect', () => process.exit())
process.send(url)

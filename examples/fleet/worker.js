// One worker of a fleet: SOCKET=1.sock STATE=redis://127.0.0.1:6379 node worker.js
import { rm } from 'node:fs/promises'
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { Registry } from 'pipit-mcp'
import { nodeHandler } from 'pipit-mcp/node'
import { openPostgres } from 'pipit-mcp/postgres'
import { openRedis } from 'pipit-mcp/redis'
import { openSqlite } from 'pipit-mcp/sqlite'
import { z } from 'zod'

const { SOCKET = '1.sock', STATE = 'state.db', PUBLIC_URL } = process.env

const open = /^rediss?:/.test(STATE) ? openRedis : /^postgres(ql)?:/.test(STATE) ? openPostgres : openSqlite
const backend = await open(STATE)

const registry = new Registry('trips', '1.0', { ...backend }).tool(
  'book',
  { description: 'Book a trip, once the person confirms.', input: z.object({ city: z.string() }) },
  async ({ city }, ex) => {
    const answer = await ex.ask('confirm', { message: `Book ${city}?` })
    if (answer.action !== 'accept') return 'Cancelled.'
    const ticket = await ex.once('ticket', () => crypto.randomUUID())
    return `Booked ${city}, ticket ${ticket}.`
  },
)

// A worker without its database still serves calls that need none, so it stays healthy and says what is wrong.
async function health(response) {
  const database = await backend.hub.head().then(
    () => 'up',
    () => 'down',
  )
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ database }))
}

const mcp = nodeHandler(registry, { path: '/mcp', publicUrl: PUBLIC_URL, trustProxy: true })
const server = createServer((request, response) =>
  request.url === '/health' ? health(response) : mcp(request, response),
)
// A worker that was killed leaves its socket behind.
await rm(SOCKET, { force: true })
server.listen(SOCKET, () => console.log(`Listening on ${SOCKET}`))

async function shutDown() {
  // With the name gone, nginx goes to the other workers. Requests already on their way get a moment to arrive.
  await rm(SOCKET, { force: true })
  await sleep(250)
  server.close()
  // Waits for calls in flight, whose answers now come through the hub, and then ends every stream.
  await mcp.close()
  await backend.close()
  setTimeout(() => server.closeAllConnections(), 2000).unref()
}
process.once('SIGTERM', shutDown).once('SIGINT', shutDown)

// A worker for the tests of events across processes. Its tool emits a run of numbered events.
import { Registry } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { events } from 'pipit-mcp/events'
import { serve } from 'pipit-mcp/node'
import { openPostgres } from 'pipit-mcp/postgres'
import { openRedis } from 'pipit-mcp/redis'

const { KIND, STATE, PORT, RECEIVER } = process.env
const backend = await (KIND === 'redis' ? openRedis : openPostgres)(STATE)
const webhooks = { trustedOrigins: [RECEIVER], leaseMs: 3000 }
const feed = events({ pollMs: 50, webhooks }).type('incident.created', {
  input: { type: 'object', properties: { every: { type: 'integer' } } },
  match: ({ n }, { every = 1 }) => n % every === 0,
})
const input = { type: 'object', properties: { numbers: { type: 'array' } } }
const registry = new Registry('ops', '1.0', { ...backend })
  .extension(feed)
  .tool('emit', { input }, async ({ numbers }) => {
    await Promise.all(numbers.map((n) => feed.emit('incident.created', { n }, { id: String(n) })))
  })

const server = await serve(registry, {
  port: Number(PORT),
  auth: bearer({ verify: (subject) => ({ subject, scopes: [] }) }),
})
console.log(server.url)

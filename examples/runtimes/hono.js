import { serve } from '@hono/node-server'
import { getConnInfo } from '@hono/node-server/conninfo'
import { Hono } from 'hono'
import { fetchHandler } from 'pipit-mcp'
import { kitchen } from './kitchen.js'

const mcp = fetchHandler(kitchen())
const app = new Hono()

app.all('/mcp', (c) => mcp(c.req.raw, { remoteAddress: getConnInfo(c).remote.address }))

// A request's body can be read only once, so a route that has read it hands it on.
app.all('/parsed/mcp', async (c) => {
  const parsedBody = c.req.method === 'POST' ? await c.req.json() : undefined
  return mcp(c.req.raw, { parsedBody, remoteAddress: getConnInfo(c).remote.address })
})

serve({ fetch: app.fetch, port: process.env.PORT ?? 3000, hostname: '127.0.0.1' }, ({ port }) => {
  console.log(`http://127.0.0.1:${port}/mcp`)
})

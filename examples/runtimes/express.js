import express from 'express'
import { nodeHandler } from 'pipit-mcp/node'
import { kitchen } from './kitchen.js'

const mcp = nodeHandler(kitchen())
const app = express()

// Mounted ahead of any body parser, Pipit reads the body itself, within its own limits.
app.all('/mcp', mcp)

// Behind one, it takes `request.body`, and the parser's limit (100 kB unless raised) comes first.
app.use(express.json({ limit: '16mb' }))
app.all('/parsed/mcp', mcp)

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/mcp`)
})

import { fetchHandler } from 'pipit-mcp'
import { kitchen } from './kitchen.js'

const mcp = fetchHandler(kitchen(), { path: '/mcp' })

const server = Bun.serve({
  hostname: '127.0.0.1',
  port: process.env.PORT ?? 3000,
  fetch(request, server) {
    // Bun drops a connection that has been silent for 10 seconds, as a slow call or a quiet stream is.
    server.timeout(request, 0)
    return mcp(request, { remoteAddress: server.requestIP(request)?.address })
  },
})

console.log(`${server.url}mcp`)

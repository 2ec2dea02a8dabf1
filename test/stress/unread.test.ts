import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { Registry } from 'pipit-mcp'
import { nodeHandler } from 'pipit-mcp/node'
import { expect, onTestFinished, test } from 'vitest'
import { MODERN, modernRequest } from '../support/raw-http.ts'

test.each([
  ['as JSON', {}],
  ['at the end of a stream', { progressToken: 1 }],
])('a large result that is sent %s and never read is dropped with its connection', async (_, meta) => {
  const registry = new Registry('test', '1').tool('large', {}, (_, ex) => {
    ex.progress(1)
    return 'x'.repeat(15_000_000)
  })
  const server = createServer(nodeHandler(registry)).listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')

  const headers = {
    'content-type': 'application/json',
    'mcp-protocol-version': MODERN,
    'mcp-method': 'tools/call',
    'mcp-name': 'large',
  }
  request({ host: '127.0.0.1', port: server.address().port, method: 'POST', headers, agent: false }, (response) =>
    response.on('error', () => undefined),
  )
    .on('error', () => undefined)
    .end(JSON.stringify(modernRequest('tools/call', { name: 'large' }, meta)))
  const [socket] = await once(server, 'connection')
  // Sockets' timers cannot be faked, so they are made a hundred times faster.
  const { setTimeout } = socket
  socket.setTimeout = (ms) => setTimeout.call(socket, ms / 100)
  await expect.poll(() => socket.destroyed, { timeout: 10_000 }).toBe(true)
})

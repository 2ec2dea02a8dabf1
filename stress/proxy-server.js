// The gateway under stress. Every token is a caller of its own, who gets a process.
import { fileURLToPath } from 'node:url'
import { bearer } from 'pipit-mcp/auth'
import { serve, stdio } from 'pipit-mcp/node'
import { proxy } from 'pipit-mcp/proxy'
import { stressed } from './registry.js'

const args = [fileURLToPath(new URL('../test/proxy/rogue.js', import.meta.url))]
const upstream = proxy(stdio({ command: process.execPath, args }), {
  protocolVersion: '2025-06-18',
  maxConnections: 20,
  idleMs: 2000,
  // The upstream lists faulty tools and dies on purpose.
  onError: () => {},
})
const processes = () => process.getActiveResourcesInfo().filter((resource) => resource === 'ProcessWrap').length
const registry = stressed({}).tool('processes', {}, processes).mount(upstream, { prefix: 'up' })
const auth = bearer({ verify: (subject) => ({ subject, scopes: [] }) })

console.log((await serve(registry, { port: 0, auth })).url)
process.stdin.on('end', () => process.exit()).resume()

// Serves the shop on a backend until stdin ends. It is copied into the released package, whose name it then imports.
import { serve } from 'pipit-mcp/node'
import { shop } from './shop.js'

const [kind, target, prefix] = process.argv.slice(2)
const [open] = Object.values(await import(`pipit-mcp/${kind}`))
const backend = await open(target, { prefix, timeoutMs: 20_000 })
await backend.hub.publish('news', { from: 'the release' })
const server = await serve(shop(backend), { port: 0 })
console.log(String(server.url))

process.stdin.resume().on('end', async () => {
  await server.close()
  await backend.close()
})

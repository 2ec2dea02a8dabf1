// Pipit's proxy before a URL, or before a program that it speaks a revision to: `URL` or `REVISION COMMAND ARGS...`.
import { serve, stdio } from '../../dist/node.js'
import { proxy } from '../../dist/proxy.js'

const [first, command, ...args] = process.argv.slice(2)
const registry = command ? proxy(stdio({ command, args }), { protocolVersion: first }) : proxy(first)
const server = await serve(registry, { port: 0 })
process.once('SIGTERM', () => server.close())
console.log(server.url)

import Fastify from 'fastify'
import { nodeHandler } from 'pipit-mcp/node'
import { kitchen } from './kitchen.js'

const mcp = nodeHandler(kitchen())
const app = Fastify()

function handler(request, reply) {
  reply.hijack()
  mcp(request.raw, reply.raw, request.body)
}

// With a parser that leaves the body alone, Pipit reads it itself, within its own limits.
app.register(async (scope) => {
  scope.removeAllContentTypeParsers()
  scope.addContentTypeParser('*', (_request, _body, done) => done())
  scope.all('/mcp', handler)
})

// Otherwise Fastify parses it, and its limit (1 MiB unless raised) comes first.
app.all('/parsed/mcp', { bodyLimit: 16 * 2 ** 20 }, handler)

console.log(`${await app.listen({ port: process.env.PORT ?? 3000, host: '127.0.0.1' })}/mcp`)

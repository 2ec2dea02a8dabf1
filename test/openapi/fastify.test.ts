import swagger from '@fastify/swagger'
import Fastify from 'fastify'
import { openapi } from 'pipit-mcp/openapi'
import { expect, onTestFinished, test } from 'vitest'
import { clientFor, object, TEXT } from './mock-api.ts'

async function startLibrary(generator) {
  const app = Fastify({ forceCloseConnections: true })
  onTestFinished(() => app.close())
  await app.register(swagger, generator)
  const books = new Map()
  const tags = { type: 'array', items: TEXT }
  const params = object({ title: TEXT })
  app.addSchema({ $id: 'Book', ...object({ title: TEXT, tags }, { required: ['title'] }) })
  app.get('/spec', { schema: { hide: true } }, () => app.swagger())
  app.post('/books', { schema: { operationId: 'add', body: { $ref: 'Book#' } } }, ({ body }, reply) => {
    books.set(body.title, body)
    return reply.code(201).send(body)
  })
  app.get('/books', { schema: { operationId: 'find', querystring: object({ tag: TEXT }) } }, ({ query }) =>
    [...books.values()].filter((book) => book.tags.includes(query.tag)),
  )
  app.delete('/books/:title', { schema: { operationId: 'remove', params } }, (request, reply) =>
    books.delete(request.params.title) ? reply.code(204).send() : reply.code(404).send({ message: 'No such book.' }),
  )
  return app.listen({ host: '127.0.0.1', port: 0 })
}

test.for([
  ['2.0', { swagger: {} }],
  ['3.0', { openapi: { openapi: '3.0.3' } }],
  ['3.1', { openapi: { openapi: '3.1.0' } }],
])('a Fastify API runs from its own document of version %s', async ([, generator]) => {
  const client = clientFor(await openapi(`${await startLibrary(generator)}/spec`))
  const call = async (name, args) => (await client.callTool(name, args)).content[0].text
  const book = { title: 'Either/Or?', tags: ['søren & co'] }
  expect(JSON.parse(await call('add', book))).toEqual(book)
  expect(JSON.parse(await call('find', { tag: book.tags[0] }))).toEqual([book])
  expect(await call('remove', { title: book.title })).toBe('HTTP 204')
  expect(await call('remove', { title: book.title })).toBe('HTTP 404\n\n{"message":"No such book."}')
})

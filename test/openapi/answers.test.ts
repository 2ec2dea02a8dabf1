import { once } from 'node:events'
import { gzipSync } from 'node:zlib'
import { openapi } from 'pipit-mcp/openapi'
import { expect, test } from 'vitest'
import { clientFor, listening, object, oneOperation } from './mock-api.ts'

const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff])
const responses = { 200: { content: { 'application/json': { schema: object({}, { required: ['absent'] }) } } } }

async function clientOf(handle, options = {}, method = 'get') {
  const baseUrl = await listening(handle)
  return clientFor(await openapi(oneOperation(method, '/thing', { responses }), { baseUrl, ...options }))
}
const answering = (status, headers, body) => (_request, response) => response.writeHead(status, headers).end(body)
const resultOf = async (...args) => (await clientOf(...args)).callTool('op')

test.for([
  ['application/json', '{"id":9007199254740993,"pi":3.14159265358979323846}', undefined],
  ['application/json', 'not JSON', undefined],
  ['text/plain; charset=iso-8859-1', Buffer.from([0xe9]), 'é'],
  ['image/svg+xml', '<svg/>', undefined],
])('%s is passed on as text, whatever the document says', async ([type, body, text = body]) => {
  const { content, isError } = await resultOf(answering(200, { 'content-type': type }, body))
  expect([content, isError]).toEqual([[{ type: 'text', text }], undefined])
})

test('an image is an image, and other bytes are a resource', async () => {
  const [data, as] = [PNG.toString('base64'), (type) => resultOf(answering(200, { 'content-type': type }, PNG))]
  expect((await as('image/png')).content).toEqual([{ type: 'image', mimeType: 'image/png', data }])
  expect((await as('application/pdf; charset=utf-8')).content).toMatchObject([{ resource: { blob: data } }])
})

test('an empty answer gives its status and location', async () => {
  const { content } = await resultOf(answering(201, { location: '/thing/1' }), {}, 'post')
  expect(content[0].text).toBe('HTTP 201\nlocation: /thing/1')
})

test('an HTTP error has the status and the start of the body', async () => {
  const { isError, content } = await resultOf(answering(429, { 'retry-after': '7' }, 'slow '.repeat(1e6)))
  expect([isError, content[0].text.slice(0, 30)]).toEqual([true, 'HTTP 429\nretry-after: 7\n\nslow '])
  expect(content[0].text.length).toBeLessThan(2100)
})

test('the size limit holds for what an answer expands to', async () => {
  const bomb = answering(200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(1e6, 'a')))
  const { isError, content } = await resultOf(bomb, { maxBytes: 50_000 })
  expect([isError, content[0].text]).toEqual([
    true,
    expect.stringContaining('200, but with more than the limit of 50000'),
  ])
})

test('cancelling, and the time-out, each abort the request', async () => {
  const closings = []
  const cancel = new AbortController()
  const hang = (_request, response) => {
    closings.push(once(response, 'close'))
    cancel.abort()
  }
  await expect((await clientOf(hang)).callTool('op', {}, { signal: cancel.signal })).rejects.toThrow()
  const late = await resultOf(hang, { timeoutMs: 300 })
  expect([late.isError, late.content[0].text]).toEqual([true, expect.stringContaining('300')])
  await Promise.all(closings)
})

test('a request whose connection breaks is not sent again', async () => {
  const lengths = []
  const breakSecond = (request, response) =>
    lengths.push(request.headers['content-length']) === 1 ? response.end() : request.socket.destroy()
  const client = await clientOf(breakSecond, {}, 'post')
  await client.callTool('op')
  expect((await client.callTool('op')).content[0].text).toMatch(/ECONNRESET.*may have been carried out/)
  expect(lengths).toEqual(['0', '0'])
})

test('redirects are followed to another port without credentials, and not for ever', async () => {
  const other = await listening((request, response) => response.end(`key: ${request.headers['x-key']}`))
  const moved = await resultOf(answering(302, { location: other }), { headers: { 'x-key': 'secret' } })
  expect(moved.content[0].text).toBe('key: undefined')
  expect((await resultOf(answering(302, { location: '/again' }))).content[0].text).toContain('more than 5 times')
})

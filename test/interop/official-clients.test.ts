import { fileURLToPath } from 'node:url'
import * as v2 from '@modelcontextprotocol/client'
import { StdioClientTransport as V2Stdio } from '@modelcontextprotocol/client/stdio'
import { Client as V1Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport as V1Sse } from '@modelcontextprotocol/sdk/client/sse.js'
import { StdioClientTransport as V1Stdio } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport as V1Http } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import * as v1 from '@modelcontextprotocol/sdk/types.js'
import { serve } from 'pipit-mcp/node'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { catalog } from './our-server.js'

const PROGRAM = { command: process.execPath, args: [fileURLToPath(new URL('our-server.js', import.meta.url))] }
const INFO = { name: 'official', version: '1.0' }
const capabilities = { elicitation: { form: {} }, sampling: {}, roots: {} }

const V1_SCHEMAS = {
  'elicitation/create': v1.ElicitRequestSchema,
  'sampling/createMessage': v1.CreateMessageRequestSchema,
  'roots/list': v1.ListRootsRequestSchema,
  'notifications/resources/updated': v1.ResourceUpdatedNotificationSchema,
}

describe.for([
  ['2.x', 'modern', 'HTTP', (url) => new v2.StreamableHTTPClientTransport(url)],
  ['2.x', 'modern', 'stdio', () => new V2Stdio(PROGRAM)],
  ['2.x', 'legacy', 'HTTP', (url) => new v2.StreamableHTTPClientTransport(url)],
  ['2.x', 'legacy', 'HTTP+SSE', (url) => new v2.SSEClientTransport(url)],
  ['2.x', 'legacy', 'stdio', () => new V2Stdio(PROGRAM)],
  ['1.x', 'legacy', 'HTTP', (url) => new V1Http(url)],
  ['1.x', 'legacy', 'HTTP+SSE', (url) => new V1Sse(url)],
  ['1.x', 'legacy', 'stdio', () => new V1Stdio(PROGRAM)],
])('our server and the official client %s, %s, over %s', ([sdk, era, , transportTo]) => {
  const isV1 = sdk === '1.x'
  const versionNegotiation = { mode: era === 'modern' ? 'auto' : 'legacy' }
  const client = isV1 ? new V1Client(INFO, { capabilities }) : new v2.Client(INFO, { capabilities, versionNegotiation })
  const key = (method) => (isV1 ? V1_SCHEMAS[method] : method)
  const call = (name, args, options) =>
    isV1
      ? client.callTool({ name, arguments: args }, undefined, options)
      : client.callTool({ name, arguments: args }, options)
  const said = async (name, args) => (await call(name, args)).content[0].text
  const faults = []
  let server = null

  beforeAll(async () => {
    server = await serve(catalog(), { port: 0 })
    client.setRequestHandler(key('elicitation/create'), ({ params }) =>
      params.message === 'Book Lima?' ? { action: 'accept', content: { seats: 2 } } : { action: 'decline' },
    )
    client.setRequestHandler(key('sampling/createMessage'), () => ({
      role: 'assistant',
      model: 'canned',
      content: { type: 'text', text: 'Hi' },
    }))
    client.setRequestHandler(key('roots/list'), () => ({ roots: [] }))
    await client.connect(transportTo(new URL(server.url)))
    client.onerror = (error) => faults.push(error)
  })

  afterAll(async () => {
    const before = [...faults]
    await client.close()
    await server.close()
    expect(before).toEqual([])
  })

  test('connect', () => {
    expect(client.getServerVersion()).toMatchObject({ name: 'catalog' })
    expect(client.getServerCapabilities()).toHaveProperty('completions')
    if (!isV1) expect(client.getNegotiatedProtocolVersion()).toBe(era === 'modern' ? '2026-07-28' : '2025-11-25')
  })

  test('list, call, get and read', async () => {
    expect((await client.listTools()).tools).toHaveLength(6)
    expect((await client.listPrompts()).prompts[0].arguments).toEqual([{ name: 'language', required: true }])
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2)
    expect((await call('add', { a: 20, b: 22 })).structuredContent).toEqual({ sum: 42 })
    expect((await call('add', { a: 'x' })).isError).toBe(true)
    const prompt = await client.getPrompt({ name: 'review', arguments: { language: 'go' } })
    expect(prompt.messages[0].content.text).toBe('Review my go.')
    expect((await client.readResource({ uri: 'trip://PE/Lima' })).contents[0].text).toBe('Lima')
  })

  test('complete', async () => {
    const values = async (ref, name, value, context) =>
      (await client.complete({ ref, argument: { name, value }, context })).completion.values
    const review = { type: 'ref/prompt', name: 'review' }
    const template = (uri) => ({ type: 'ref/resource', uri })
    expect(await values(review, 'language', 'r')).toEqual(['rust', 'ruby'])
    expect(await values(review, 'language', '')).toEqual(['python', 'rust', 'go', 'ruby'])
    expect(await values(template('deploy://regions/{region}'), 'region', 'eu')).toEqual(['eu-west', 'eu-north'])
    const inJapan = { arguments: { country: 'JP' } }
    expect(await values(template('trip://{country}/{city}'), 'city', '', inJapan)).toEqual(['Tokyo', 'Kyoto'])
  })

  test('ask, sample and answer', async () => {
    const bookings = await Promise.all(['Lima', 'Tokyo'].map((city) => said('book', { city })))
    expect(bookings).toEqual(['2 to Lima, charge 1', 'decline'])
    expect(await said('think')).toBe('Hi')
  })

  test('pass progress', async () => {
    const steps = []
    await call('work', {}, { onprogress: (step) => steps.push(step) })
    expect(steps).toContainEqual({ progress: 1, total: 2 })
  })

  test('pass a change', async () => {
    const uri = 'trip://PE/Lima'
    const updates = []
    client.setNotificationHandler(key('notifications/resources/updated'), ({ params }) => updates.push(params.uri))
    await (era === 'modern' ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }))
    // A legacy client opens its stream in the background, and may not have it yet.
    await expect.poll(() => call('change').then(() => updates), { timeout: 10_000 }).toContain(uri)
  })
})

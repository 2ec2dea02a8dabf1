import { fileURLToPath } from 'node:url'
import { Client } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { v1Sse, v1Streamable, v2Streamable } from './official-servers.js'

const PROGRAM = fileURLToPath(new URL('official-servers.js', import.meta.url))
const overStdio = (sdk) => () => ({ target: stdio({ command: process.execPath, args: [PROGRAM, sdk] }) })

describe.for([
  ['2.x over HTTP', undefined, '2026-07-28', v2Streamable],
  ['2.x over HTTP', '2025-11-25', '2025-11-25', v2Streamable],
  ['2.x over stdio', undefined, '2026-07-28', overStdio('v2')],
  ['2.x over stdio', '2025-11-25', '2025-11-25', overStdio('v2')],
  ['1.x over HTTP', undefined, '2025-11-25', v1Streamable],
  ['1.x over HTTP', '2025-06-18', '2025-06-18', v1Streamable],
  ['1.x over HTTP', '2025-03-26', '2025-03-26', v1Streamable],
  ['1.x over HTTP+SSE', undefined, '2025-11-25', v1Sse],
  ['1.x over HTTP+SSE', '2024-11-05', '2024-11-05', v1Sse],
  ['1.x over stdio', undefined, '2025-11-25', overStdio('v1')],
])('our client and the official server %s, pinned to %s', ([, protocolVersion, revision, start]) => {
  const faults = []
  const isRecent = revision >= '2025-06-18'
  let server = null
  let client = null

  beforeAll(async () => {
    server = await start()
    client = new Client(server.target ?? server.url, {
      protocolVersion,
      onAsk: ({ message }) => ({ action: message === 'Book Lima?' ? 'accept' : 'decline' }),
      onError: (error) => faults.push(error),
    })
    await client.initialize()
  })

  afterAll(async () => {
    await client.close()
    server.close?.()
    expect(faults).toEqual([])
  })

  test(`agree on ${revision}`, () => {
    expect(client).toMatchObject({ revision, serverInfo: { name: 'official' }, instructions: 'Be brief.' })
    expect(client.capabilities).toHaveProperty('tools')
  })

  test('list, call, get and read', async () => {
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['add', 'work', 'book', 'change'])
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(1)
    expect((await client.callTool('add', { a: 20, b: 22 })).structuredContent).toEqual({ sum: 42 })
    expect((await client.getPrompt('review', { language: 'go' })).messages[0].content.text).toBe('Review my go.')
    expect((await client.readResource('trip://PE/Lima')).contents[0].text).toBe('Lima')
    await expect(client.getPrompt('none')).rejects.toMatchObject({ name: 'ServerError', code: -32602 })
  })

  test('complete', async () => {
    const languages = await client.complete({ type: 'ref/prompt', name: 'review' }, { name: 'language', value: 'r' })
    expect(languages.completion.values).toEqual(['rust', 'ruby'])
    const suggest = client.completer({ type: 'ref/resource', uri: 'trip://{country}/{city}' }, 'city', {
      debounceMs: 0,
    })
    expect((await suggest('', { country: 'JP' })).values).toEqual(isRecent ? ['Tokyo', 'Kyoto'] : [])
  })

  test('pass progress', async () => {
    const steps = []
    await client.callTool('work', {}, { onProgress: (step) => steps.push(step) })
    expect(steps).toEqual([{ progress: 1, total: 2 }])
  })

  if (isRecent)
    test('ask and answer', async () => {
      const results = await Promise.all(['Lima', 'Tokyo'].map((city) => client.callTool('book', { city })))
      expect(results.map(({ content }) => content[0].text)).toEqual(['2 to Lima', 'decline'])
    })

  test('pass a change', async () => {
    const changes = client.listen({ toolsListChanged: true })
    expect(await changes.ready).toEqual({ toolsListChanged: true })
    await client.callTool('change')
    expect((await changes.next()).value).toEqual({ method: 'notifications/tools/list_changed', params: {} })
    changes.close()
  })
})

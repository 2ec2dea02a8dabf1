// Clients that share no code with the official TypeScript SDK, against our server, on each transport that they have.
import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import * as current from '@ai-sdk/mcp'
import { Experimental_StdioMCPTransport as CurrentStdio } from '@ai-sdk/mcp/mcp-stdio'
import * as first from 'ai-sdk-mcp-1'
import { Experimental_StdioMCPTransport as FirstStdio } from 'ai-sdk-mcp-1/mcp-stdio'
import { describe, expect, onTestFinished, test } from 'vitest'
import { lacking } from '../support/databases.ts'
import { PYTHON } from '../support/python.ts'
import { served } from '../support/raw-http.ts'
import { catalog } from './our-server.js'

const here = (name) => fileURLToPath(new URL(name, import.meta.url))
const TRANSPORTS = ['http', 'sse', 'stdio']

describe.skipIf(lacking('python'))('the Python SDK', () => {
  test.each(TRANSPORTS)(
    'lists, calls, completes and answers over %s, with no warning',
    async (transport) => {
      const target = transport === 'stdio' ? [process.execPath, here('our-server.js')] : [(await served(catalog())).url]
      const { stdout } = await promisify(execFile)(PYTHON, [here('python-client.py'), transport, ...target])
      expect(JSON.parse(stdout)).toEqual({
        tools: ['add', 'work', 'book', 'think', 'change', 'cut'],
        prompts: ['review'],
        templates: ['region', 'trip'],
        sum: { sum: 3 },
        completion: ['rust', 'ruby'],
        booking: '2 to Lima, charge 1',
        read: 'Cañete',
        cut: 'tea \uFFFD',
        complaints: [],
      })
    },
    90_000,
  )
})

describe.each([
  ['1', first, FirstStdio],
  ['2', current, CurrentStdio],
])('@ai-sdk/mcp %s', (_version, sdk, Stdio) => {
  test.each(TRANSPORTS)('lists, calls, completes and answers over %s, with no complaint', async (type) => {
    const complaints = []
    const transport =
      type === 'stdio'
        ? new Stdio({ command: process.execPath, args: [here('our-server.js')] })
        : { type, url: (await served(catalog())).url }
    const client = await sdk.createMCPClient({
      transport,
      capabilities: { elicitation: {} },
      onUncaughtError: (error) => complaints.push(String(error)),
    })
    onTestFinished(() => client.close())
    client.onElicitationRequest(sdk.ElicitationRequestSchema, () => ({ action: 'accept', content: { seats: 2 } }))

    const tools = await client.tools()
    expect(Object.keys(tools)).toContain('book')
    expect((await client.experimental_listPrompts()).prompts).toMatchObject([{ name: 'review' }])
    expect((await tools.add.execute({ a: 1, b: 2 }, {})).structuredContent).toEqual({ sum: 3 })
    const ref = { type: 'ref/prompt', name: 'review' }
    const { completion } = await client.complete({ ref, argument: { name: 'language', value: 'ru' } })
    expect(completion.values).toEqual(['rust', 'ruby'])
    expect((await tools.book.execute({ city: 'Lima' }, {})).content[0].text).toBe('2 to Lima, charge 1')
    expect(complaints).toEqual([])
  })
})

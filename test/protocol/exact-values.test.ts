// Numbers and text cross each transport unchanged, or are refused.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { Client, readJson, writeJson } from 'pipit-mcp'
import { nodeHandler, stdio } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test } from 'vitest'
import { initializeRequest, MODERN, modernRequest, served } from '../support/raw-http.ts'
import { registry } from './exact-server.js'

const ID = 812345678901234567n
const MENDED = 'tea \ufffd'
const PROGRAM = fileURLToPath(new URL('exact-server.js', import.meta.url))

describe.for([
  ['HTTP', MODERN],
  ['HTTP', '2025-11-25'],
  ['stdio', MODERN],
  ['stdio', '2025-11-25'],
])('over %s on %s', ([transport, protocolVersion]) => {
  async function connect(options = {}) {
    const target =
      transport === 'HTTP' ? (await served(registry)).url : stdio({ command: process.execPath, args: [PROGRAM] })
    const client = new Client(target, { protocolVersion, ...options })
    onTestFinished(() => client.close())
    return client
  }

  test('a 64-bit integer is exact or refused', async () => {
    const client = await connect({ onAsk: () => ({ action: 'accept', content: { id: ID + 2n } }) })
    await client.listTools()
    const textOf = async (name, id) => (await client.callTool(name, { id })).content[0].text
    expect((await client.callTool('row', { id: ID })).structuredContent).toEqual({ id: ID })
    expect(await textOf('row', `${ID}`)).toBe(`{"id":${ID}}`)
    expect(await textOf('untyped', ID)).toContain(`{"id":${ID}}`)
    expect(await textOf('confirm', ID)).toBe(`${ID + 1n} ${ID + 2n}`)
    for (const id of [ID, `${ID}`]) expect(await textOf('number', id)).toContain(`id: ${ID} has more digits`)
    expect(readJson((await client.readResource(`rows://${ID}`)).contents[0].text)).toEqual({ id: ID, text: MENDED })
    await expect(client.readResource(`numbers://${ID}`)).rejects.toThrow('has more digits')
  })

  test('text that was cut inside a character is well-formed', async () => {
    const logs = []
    const client = await connect({ logLevel: 'info', onLog: ({ data }) => logs.push(data) })
    expect((await client.listTools()).tools.find(({ name }) => name === 'cut').description).toBe(MENDED)
    for (const name of ['cut', 'fail']) expect((await client.callTool(name, {})).content[0].text).toBe(MENDED)
    expect(logs).toEqual([{ id: ID, text: MENDED }])
    expect((await client.getPrompt('cut', { text: '' })).messages[0].content.text).toBe(MENDED)
    expect((await client.completer({ type: 'ref/prompt', name: 'cut' }, 'text')('')).values).toEqual([MENDED])
  })

  test('an absolute path reaches only a variable that has a schema', async () => {
    const client = await connect()
    await expect(client.readResource('files://n/%2Fetc%2Fx')).rejects.toThrow('absolute path')
    expect((await client.readResource('paths://n/%2Fetc%2Fx')).contents[0].text).toBe('/etc/x')
  })
})

describe.for([
  ['a modern request', writeJson({ ...modernRequest('tools/list'), id: ID }), 'result'],
  ['a handshake', writeJson({ ...initializeRequest('2025-11-25'), id: ID }), 'result'],
  [
    'a request with 1e999',
    writeJson({ ...modernRequest('tools/list', { n: 'N' }), id: ID }).replace('"N"', '1e999'),
    'error',
  ],
])('the 64-bit id of %s is echoed', ([name, body, outcome]) => {
  const expected = { id: ID, [outcome]: expect.anything() }

  test('over HTTP', async () => {
    const mirrored = name === 'a handshake' ? {} : { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/list' }
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...mirrored }
    const response = await fetch((await served(registry)).url, { method: 'POST', headers, body })
    expect(readJson(await response.text())).toMatchObject(expected)
  })

  test('over stdio', () => {
    expect(readJson(execFileSync(process.execPath, [PROGRAM], { input: `${body}\n`, encoding: 'utf8' }))).toMatchObject(
      expected,
    )
  })
})

test("an integer that a framework's body parser has rounded is refused", async () => {
  const handler = nodeHandler(registry)
  const server = createServer(async (request, response) =>
    handler(Object.assign(request, { body: await json(request) }), response),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const client = new Client(`http://127.0.0.1:${server.address().port}/mcp`, { protocolVersion: MODERN })
  onTestFinished(async () => {
    await client.close()
    server.close()
  })
  await expect(client.callTool('row', { id: ID })).rejects.toThrow('may have rounded')
  expect((await client.callTool('row', { id: `${ID}` })).structuredContent).toEqual({ id: ID })
  expect((await client.callTool('number', { id: 6.02e23 })).content[0].text).toBe('6.02e+23')
})

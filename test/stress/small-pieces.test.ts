import { fetchHandler, Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { LineReader } from '../../src/protocol/lines.ts'
import { initializeRequest } from '../support/raw-http.ts'
import { heapMiB } from './heap.ts'

const PIECES = 200_000
const MESSAGE = JSON.stringify(initializeRequest('2025-11-25'))
const bytesOf = (text) => new TextEncoder().encode(text)

test('a body that arrives a byte at a time takes no more memory than one that arrives whole', async () => {
  const before = heapMiB()
  let held
  let sent = 0
  const body = new ReadableStream({
    pull(controller) {
      if (sent++ < PIECES) return controller.enqueue(Uint8Array.of(32))
      held = heapMiB() - before
      controller.enqueue(bytesOf(MESSAGE))
      controller.close()
    },
  })
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body, duplex: 'half' }
  const response = await fetchHandler(new Registry('test', '1'))(new Request('http://localhost/', init))
  expect(response.status).toBe(200)
  expect(held).toBeLessThan(8)
})

test('so does a line', () => {
  const lines = []
  const reader = new LineReader(2 ** 24, { line: (text) => lines.push(text.trim()) })
  const before = heapMiB()
  for (let sent = 0; sent < PIECES; sent++) reader.push(Uint8Array.of(32))
  expect(heapMiB() - before).toBeLessThan(8)
  reader.push(bytesOf(`${MESSAGE}\n`))
  expect(lines).toEqual([MESSAGE])
})

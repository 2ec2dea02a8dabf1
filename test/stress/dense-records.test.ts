import { MemorySessionStore } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { heapMiB } from './heap.ts'

test('the memory store stays near maxBytes, though parsed JSON can take twenty times the room of its text', () => {
  const store = new MemorySessionStore({ maxBytes: 16 * 2 ** 20 })
  const capabilities = Array(20_000).fill({})
  const before = heapMiB()
  for (let key = 0; key < 300; key++) {
    store.create(String(key), capabilities, 60_000)
    store.touch(String(key), 60_000)
  }
  expect(heapMiB() - before).toBeLessThan(64)
  expect(store.get('200')).toEqual({ value: capabilities, version: 1 })
})

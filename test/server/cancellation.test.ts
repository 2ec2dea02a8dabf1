import { Client, Extension, Registry } from 'pipit-mcp'
import { connect } from 'pipit-mcp/testing'
import { describe, expect, test, vi } from 'vitest'
import { latch, served } from '../support/raw-http.ts'

describe.each(['2026-07-28', '2025-11-25'])('on %s', (protocolVersion) => {
  test.each([
    ['tools/call', 'cancelled'],
    ['tools/call', 'refused by a server that is closing'],
    ['desk/book', 'cancelled'],
  ])('a %s that is %s while it waits its turn never runs', async (method, how) => {
    const [queued, done] = [latch(), latch()]
    const [book, onError] = [vi.fn(() => ({})), vi.fn()]
    const registry = new Registry('desk', '1', { onError })
      .tool('book', {}, book)
      .extension(new Extension('com.example/desk').method('desk/book', {}, book))
      .use(async (request, ex, next) => {
        if (request.method !== method) return next()
        ex.defer(done.open)
        queued.open()
        await new Promise((resolve) => ex.signal.addEventListener('abort', resolve))
        return next()
      })
    const server = await served(registry)
    await using client = new Client(server.url, { protocolVersion })
    const controller = new AbortController()
    const call = client.request(method, { name: 'book' }, { signal: controller.signal })
    await queued
    await Promise.all([expect(call).rejects.toThrow(), how === 'cancelled' ? controller.abort() : server.close(), done])
    expect([book.mock.calls, onError.mock.calls]).toEqual([[], []])
  })

  test('no step starts after a question whose call was cancelled, even if that is caught', async () => {
    const [controller, done, charge] = [new AbortController(), latch(), vi.fn()]
    const registry = new Registry('desk', '1').tool('book', {}, async (_args, ex) => {
      ex.defer(done.open)
      const answer = await ex.ask('confirm', { message: 'Book?' }).catch(() => undefined)
      if (answer?.action !== 'decline') await ex.once('charge', charge)
    })
    const onAsk = () => new Promise(() => controller.abort())
    await using client = await connect(registry, { protocolVersion, onAsk })
    await expect(client.callTool('book', {}, { signal: controller.signal })).rejects.toThrow()
    await done
    expect(charge).not.toHaveBeenCalled()
  })
})

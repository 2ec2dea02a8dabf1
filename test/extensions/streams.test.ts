import { Client, Extension, Registry } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { expect, onTestFinished, test, vi } from 'vitest'

async function ticker(limits = {}) {
  const ended = vi.fn()
  const extension = new Extension('com.example/ticker', { modernOnly: true }).method('ticker/watch', {}, (_, ex) =>
    ex.openStream((stream) => {
      stream.onEnd(ended)
      stream.send({ method: 'ticker/tick', params: { count: 1 } })
    }),
  )
  const registry = new Registry('ticker', '1.0', { limits }).extension(extension).tool('ping', {}, () => 'pong')
  const server = await serve(registry, { port: 0 })
  const client = new Client(server.url)
  onTestFinished(async () => {
    await client.close()
    await server.close()
  })
  async function watch(signal?: AbortSignal) {
    const onNotification = vi.fn()
    const result = client.request('ticker/watch', {}, { onNotification, signal })
    result.catch(() => {})
    await vi.waitFor(() => expect(onNotification).toHaveBeenCalled(), 10_000)
    return { result, first: onNotification.mock.calls[0]?.[0] }
  }
  return { server, client, ended, watch }
}

test('an open stream is no running call, and shutting down ends it with a result', async () => {
  const { server, client, ended, watch } = await ticker({ calls: 1 })
  const { result, first } = await watch()
  expect(first).toMatchObject({ method: 'ticker/tick', params: { count: 1 } })
  expect((await client.callTool('ping')).content).toEqual([{ type: 'text', text: 'pong' }])
  await server.close()
  expect(await result).toMatchObject({ resultType: 'complete' })
  expect(ended).toHaveBeenCalledOnce()
})

test('an open stream holds a place in limits.streams until its client cancels it', async () => {
  const { client, ended, watch } = await ticker({ streams: 1 })
  const first = new AbortController()
  await watch(first.signal)
  await expect(client.request('ticker/watch')).rejects.toThrow('limits.streams')
  first.abort()
  await vi.waitFor(() => expect(ended).toHaveBeenCalledOnce(), 10_000)
  await watch()
})

// Both directions with the official SDK's `ext/events`, over HTTP.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { EventsClientExtension } from '@modelcontextprotocol/client/ext/events'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { EventsExtension } from '@modelcontextprotocol/server/ext/events'
import { nodeWebhookSender } from '@modelcontextprotocol/server/ext/events/node'
import { bearer } from 'pipit-mcp/auth'
import { serve } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { clientOf, collect, eventually, incidents, MODES, NAME, range, serveFetch, startReceiver } from './setting.ts'

describe.each(MODES)('by %s', (delivery) => {
  test('the official client follows our server, resumes, and hears that the type is gone', async () => {
    const { feed, registry, receiver } = await incidents()
    const server = await serve(registry, { port: 0, auth: bearer({ verify: (subject) => ({ subject, scopes: [] }) }) })
    const events = new EventsClientExtension({ webhook: { url: receiver.origin }, pollIntervalFloorMs: 10 })
    receiver.intercept = events.createWebhookHandler()
    const client = new Client(
      { name: 'official', version: '1' },
      { versionNegotiation: { mode: 'auto' }, extensions: [events] },
    )
    onTestFinished(() => client.close().then(() => server.close()))
    const requestInit = { headers: { authorization: 'Bearer ada' } }
    await client.connect(new StreamableHTTPClientTransport(new URL(server.url), { requestInit }))

    const subscribe = (cursor?) => events.subscribe({ name: NAME, arguments: { service: 'db' }, delivery, cursor })
    const first = await subscribe()
    const { cursor } = first
    await first.cancel()
    for (const n of range(4)) await feed.emit(NAME, { n, service: n === 1 ? 'web' : 'db' })
    const seen: unknown[] = []
    async function read() {
      for await (const { data } of await subscribe(cursor)) seen.push(data.n)
    }
    const ended = read().catch((error) => error)
    await eventually(() => expect(seen).toEqual([0, 2, 3]))
    await feed.emit(NAME, { n: 4, service: 'db' })
    await eventually(() => expect(seen).toEqual([0, 2, 3, 4]))
    feed.remove(NAME)
    expect(await ended).toMatchObject({ kind: 'notFound' })
  })

  test('our client follows the official server, resumes, and hears that the type is gone', async () => {
    const { origin, webhook } = await startReceiver()
    const events = new EventsExtension({
      webhookTtlMs: 600_000,
      webhookSender: nodeWebhookSender(),
      trustedOrigins: [origin],
      getPrincipal: () => 'ada',
      defaultNextPollMs: 10,
    })
    const type = events.registerEvent(NAME, {
      emitOnly: true,
      replay: true,
      payloadSchema: z.object({ n: z.number() }),
    })
    const handler = createMcpHandler(() => new McpServer({ name: 'official', version: '1' }, { extensions: [events] }))
    const client = clientOf(await serveFetch((request) => handler.fetch(request)))

    const first = await collect(client, { delivery, webhook })
    await type.emit({ data: { n: 0 } })
    await eventually(() => expect(first.seen).toEqual([0]))
    await events.settled()
    await first.subscription.close()
    await type.emit({ data: { n: 1 } })
    const { seen, ended } = await collect(client, { delivery, webhook, cursor: first.subscription.cursor })
    // The cursor of its webhooks lies before the event that carries it, so that event may come again.
    await eventually(() => expect(seen).toEqual(delivery === 'webhook' ? expect.arrayContaining([1]) : [1]))
    type.remove()
    expect(await ended).toMatchObject({ code: -32023 })
  })
})

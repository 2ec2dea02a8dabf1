import { setTimeout as sleep } from 'node:timers/promises'
import { PROTOCOL_VERSIONS, Registry } from 'pipit-mcp'
import { proxy } from 'pipit-mcp/proxy'
import { describe, expect, test, vi } from 'vitest'
import { hasSharedData } from '../support/shared-data.ts'
import { wireProblems } from '../support/wire-check.ts'
import { desk } from './desk.js'
import { clientOf, jsonOf, MODERN, served, textOf } from './support.ts'

const pairs = PROTOCOL_VERSIONS.flatMap((caller) => PROTOCOL_VERSIONS.map((upstream) => [caller, upstream] as const))

describe.each(['HTTP', 'a line'])('over %s', (way) => {
  test.each(pairs)('everything crosses from a %s caller to a %s upstream', async (revision, upstreamRevision) => {
    const both = (first) => revision >= first && upstreamRevision >= first
    const reach = async (registry) => (way === 'HTTP' ? (await served(registry)).url : registry)
    const [near, far, errors, logs] = [[], [], [], []]
    const upstream = proxy(await reach(desk()), {
      protocolVersion: upstreamRevision,
      onTraffic: (entry) => far.push(structuredClone(entry)),
    })
    const gateway = new Registry('gateway', '1.0', { onError: (error) => errors.push(error) })
    const onAsk = vi.fn(() => ({ action: 'accept', content: { seats: 2 } }))
    const client = clientOf(await reach(gateway.mount(upstream, { prefix: 'd' })), {
      protocolVersion: revision,
      onTraffic: (entry) => near.push(structuredClone(entry)),
      onAsk,
      onLog: ({ data }) => logs.push(data),
      onSample: () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Tea' } }),
      roots: [{ uri: 'file:///project' }],
    })

    const { tools } = await client.listTools()
    const ui = tools.find(({ name }) => name === 'd_links')._meta?.ui
    expect(ui).toEqual(both('2025-06-18') ? { resourceUri: 'desk://d/status' } : undefined)
    expect((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate).toBe('desk://d/notes/{id}')

    const echoed = await client.callTool('d_echo', { id: 2n ** 63n - 1n }, { meta: { 'example/sent': 'a' } })
    expect(echoed.content[0].text).toBe('{"id":9223372036854775807}')
    expect(echoed.structuredContent).toEqual(both('2025-06-18') ? { id: 2n ** 63n - 1n } : undefined)
    expect(echoed._meta['example/seen']).toBe('a')
    expect(echoed._meta['io.modelcontextprotocol/serverInfo']?.name).toBe(revision === MODERN ? 'gateway' : undefined)
    await expect(client.callTool('d_refuse')).rejects.toMatchObject({
      code: 4711,
      message: 'Not today.',
      data: { until: 9007199254740993n },
    })
    if (both('2025-06-18')) {
      const uris = (await client.callTool('d_links')).content.map(({ uri }) => uri)
      expect(uris).toEqual(['desk://d/status', 'desk://d/notes/7', 'https://example.com/page'])
    }

    expect((await client.readResource('desk://d/notes/7')).contents).toMatchObject([
      { uri: 'desk://d/notes/7', text: 'note 7' },
    ])
    await expect(client.readResource('desk://d/notes/0')).rejects.toMatchObject({
      code: revision === MODERN ? -32602 : -32002,
      data: { uri: 'desk://d/notes/0' },
    })
    expect((await client.getPrompt('d_trip', { city: 'Oslo' })).messages[0].content.text).toBe('Oslo')
    const suggest = async (ref, name, value) => (await client.complete(ref, { name, value })).completion.values
    expect(await suggest({ type: 'ref/prompt', name: 'd_trip' }, 'city', 'l')).toEqual(['Lima'])
    expect(await suggest({ type: 'ref/resource', uri: 'desk://d/notes/{id}' }, 'id', '')).toEqual(['7', '8'])

    const onProgress = vi.fn()
    expect(await textOf(client, 'd_work', {}, { onProgress })).toBe('done')
    expect([onProgress.mock.calls, logs]).toEqual([[[{ progress: 1, total: 2 }]], ['Halfway.']])

    const controller = new AbortController()
    const cancelling = { signal: controller.signal, onProgress: () => controller.abort() }
    await expect(client.callTool('d_wait', {}, cancelling)).rejects.toThrow(/abort/)
    const events = []
    await expect.poll(async () => events.push(...(await jsonOf(client, 'd_events'))) && events).toContain('aborted')

    expect(await textOf(client, 'd_survey')).toBe('Tea in file:///project')
    const booked = await textOf(client, 'd_book', { city: 'Lima' })
    expect(booked).toMatch(both('2025-06-18') ? /^2 to Lima/ : /^cancel$/)
    expect(onAsk.mock.calls.map(([{ message }]) => message)).toEqual(
      both('2025-06-18') ? ['Book Lima?', 'A receipt?'] : [],
    )
    expect(await jsonOf(client, 'd_events')).toEqual(['quoted Lima', ...(both('2025-06-18') ? ['charged Lima'] : [])])
    const starts = far.filter(({ message: { params } }) => params?.name === 'book' && !params.requestState)
    expect(starts).toHaveLength(1)

    const listening = client.listen({ toolsListChanged: true, resourceSubscriptions: ['desk://d/status'] })
    await listening.ready
    await client.callTool('d_change')
    expect(await textOf(client, 'd_new1')).toBe('new')
    const heard = new Set()
    for await (const { method, params } of listening) if (heard.add(params.uri ?? method).size === 2) break
    expect(heard).toEqual(new Set(['desk://d/status', 'notifications/tools/list_changed']))

    if (hasSharedData) {
      // The check knows no large integer.
      const plain = (_key, value) => (typeof value === 'bigint' ? 1 : value)
      const small = (traffic) => JSON.parse(JSON.stringify(traffic, plain))
      expect([...wireProblems(revision, small(near)), ...wireProblems(upstreamRevision, small(far))]).toEqual([])
    }
    // The protocol has no request for this, so it comes after the check of the wire.
    expect(await suggest({ type: 'ref/tool', name: 'd_paint' }, 'colour', 'r')).toEqual(['red', 'rose'])
    expect(errors).toEqual([])
    await client.close()
    await gateway.close()
  })
})

test('a URI finds the most literal of many templates, however it is spelt, and with no new list', async () => {
  const upstream = new Registry('shelves', '1').resource('https://shelf.example/{+rest}', {}, () => 'any')
  for (let n = 0; n < 50; n++)
    upstream.resource(`https://shelf.example/${n}/{id}`, { mimeType: `text/x-${n}` }, () => `${n}`)
  const sent = []
  const client = clientOf(proxy(upstream, { onTraffic: ({ message }) => sent.push(message.method) }))
  const read = async (uri) => (await client.readResource(uri)).contents[0].text
  const spellings = ['https://shelf.example/7/a', 'HTTPS://Shelf.example:443/7/a', 'https://shelf.example/%37/a']
  for (const uri of spellings) expect(await read(uri)).toBe('7')
  await expect(read('https://shelf.example/8/../7/a')).rejects.toThrow('".." segment')
  await sleep(1100)
  expect(await read('https://shelf.example/other')).toBe('any')
  expect(sent.filter((method) => method === 'resources/templates/list')).toHaveLength(1)
})

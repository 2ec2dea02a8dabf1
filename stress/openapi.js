// Calls to an API that answers well, fails, hangs, breaks off and never stops. Nothing may be left open afterwards.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { eventually, inParallel, measure, textOf, withBystander, withServer } from './target.js'

const CALLERS = 64
const PIECE = Buffer.alloc(2 ** 16, 'x')

/** What the API does, and what the caller must then be told. */
const BEHAVIOURS = {
  well: [(response, id) => response.end(id), (text, id) => text === id],
  failing: [(response) => response.writeHead(503).end(PIECE), (text) => text.startsWith('HTTP 503')],
  broken: [(response) => response.destroy(), (text) => text.includes('may have been carried out')],
  endless: [
    (response) => response.on('drain', () => response.write(PIECE)).write(PIECE),
    (text) => text.includes('more than the limit'),
  ],
  hanging: [(_response, _id, cancel) => cancel.abort(), (text) => text === 'Cancelled.'],
}

export async function openapiCalls({ calls }) {
  const cancels = new Map()
  let [received, open] = [0, 0]
  const api = createServer(({ url }, response) => {
    const [, how, id] = url.split('/')
    received++
    open++
    response.on('close', () => open--)
    BEHAVIOURS[how][0](response, id, cancels.get(id))
  }).listen(0, '127.0.0.1')
  await once(api, 'listening')

  const document = { openapi: '3.1.0', paths: { '/{how}/{id}': { post: { operationId: 'act' } } } }
  const options = { baseUrl: `http://127.0.0.1:${api.address().port}`, maxBytes: 2 ** 17 }
  const names = Object.keys(BEHAVIOURS)

  async function call(client, number) {
    const [how, id, cancel] = [names[number % 20] ?? 'well', String(number), new AbortController()]
    cancels.set(id, cancel)
    const text = await client.callTool('act', { how, id }, { signal: cancel.signal }).then(textOf, () => 'Cancelled.')
    cancels.delete(id)
    assert.ok(BEHAVIOURS[how][1](text, id), `${how}: ${text.slice(0, 200)}`)
  }

  async function callAll(client) {
    await inParallel(calls, CALLERS, (number) => call(client, number))
    assert.equal(received, calls, 'Each call must reach the API exactly once.')
    await eventually(() => assert.equal(open, 0, `${open} requests are still open.`))
    // This fails if a failing API or a cancelled call has been taken for a fault of the server.
    const { heapMiB, peakMiB } = await measure(client)
    return { 'calls, of which one in five went wrong': calls, 'heap, MiB': heapMiB, 'peak resident, MiB': peakMiB }
  }

  const scenario = ({ url, client }) => withBystander(url, () => callAll(client))
  return withServer({ api: { document, options } }, scenario).finally(() => api.close())
}

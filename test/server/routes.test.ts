import { fetchHandler, Registry } from 'pipit-mcp'
import { describe, expect, test } from 'vitest'
import { served } from '../support/raw-http.ts'

const echo = {
  matches: (path) => path === '/echo',
  async handle(request) {
    const headers = [
      ['set-cookie', 'a=1'],
      ['set-cookie', 'b=2; Expires=Thu, 01 Jan 2099 00:00:00 GMT'],
    ]
    return Response.json(
      { query: new URL(request.url).search, body: await request.text(), own: request.headers.get('x-own') },
      { headers },
    )
  },
}
const options = { routes: [echo], auth: { authenticate: () => undefined } }

describe.each([
  [
    'serve',
    async () => {
      const { url } = await served(new Registry('test', '1'), options)
      return (path, init) => fetch(new URL(path, url), init)
    },
  ],
  [
    'fetchHandler',
    () => (path, init) =>
      fetchHandler(new Registry('test', '1'), options)(new Request(`http://localhost${path}`, init)),
  ],
])('a route beside %s', (_name, start) => {
  test('gets its request without credentials, and its cookies stay apart', async () => {
    const send = await start()
    const response = await send('/echo?x=1', { method: 'POST', body: 'é', headers: { 'x-own': 'yes' } })
    expect(await response.json()).toEqual({ query: '?x=1', body: 'é', own: 'yes' })
    expect(response.headers.getSetCookie()).toHaveLength(2)
    expect((await send('/mcp', { method: 'POST' })).status).toBe(401)
  })

  test('is spared a large body', async () => {
    expect((await (await start())('/echo', { method: 'POST', body: 'x'.repeat(70_000) })).status).toBe(413)
  })
})

test('idleConnectionMs sets how long a connection is kept', async () => {
  const { url } = await served(new Registry('test', '1'), { idleConnectionMs: 620_000 })
  expect((await fetch(url)).headers.get('keep-alive')).toBe('timeout=620')
})

import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { publicFetch, UnsafeUrlError } from 'pipit-mcp'
import { expect, onTestFinished, test, vi } from 'vitest'

async function listen(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const counted = { connections: 0, port: server.address().port }
  server.on('connection', () => counted.connections++)
  onTestFinished(() => void server.close().closeAllConnections())
  return counted
}

test('a public name that resolves to loopback is refused before any connection', async () => {
  const server = await listen((_request, response) => response.end())
  const send = publicFetch({ resolve: () => ['127.0.0.1'] })
  await expect(send(`https://hook.example:${server.port}/`)).rejects.toThrow(UnsafeUrlError)
  expect(server.connections).toBe(0)
})

test.each([
  [['10.0.0.8'], 'private'],
  [['203.0.113.7', '192.168.0.2'], 'private'],
  [['169.254.1.1'], 'reserved'],
  [['::1'], 'loopback'],
  [['::ffff:10.0.0.8'], 'reserved'],
  [['fd00::8'], 'private'],
  [['fe80::1%eth0'], 'reserved'],
  [['64:ff9b::a00:8'], 'private'],
])('a name that resolves to %j is refused as %s', async (addresses, reach) => {
  const fetch = vi.fn()
  await expect(publicFetch({ fetch, resolve: () => addresses })('https://hook.example/')).rejects.toThrow(reach)
  expect(fetch).not.toHaveBeenCalled()
})

test.each(['203.0.113.7', '2001:db8::7', '64:ff9b::cb00:7107'])(
  'a name that resolves to %s passes',
  async (address) => {
    const fetch = vi.fn(async () => new Response('sent'))
    expect(await (await publicFetch({ fetch, resolve: () => [address] })('https://hook.example/')).text()).toBe('sent')
  },
)

test.each(['http://hook.example/', 'https://a:b@hook.example/', 'https://10.0.0.8/', 'https://intranet/', 'data:,x'])(
  '%s is refused by its text',
  async (url) => {
    const fetch = vi.fn()
    await expect(publicFetch({ fetch })(url)).rejects.toThrow(UnsafeUrlError)
    expect(fetch).not.toHaveBeenCalled()
  },
)

test('the connection goes to the address that was checked, and a redirect is handed back', async () => {
  const server = await listen(async (request, response) => {
    response
      .writeHead(307, { location: '/next' })
      .end(`${request.method} ${request.headers.host} ${await text(request)}`)
  })
  const origin = `http://hook.example:${server.port}`
  const resolve = vi.fn(() => ['127.0.0.1'])
  const response = await publicFetch({ resolve, trustedOrigins: [origin] })(origin, { method: 'POST', body: 'café' })
  expect([response.status, response.headers.get('location')]).toEqual([307, '/next'])
  expect(await response.text()).toBe(`POST hook.example:${server.port} café`)
  expect(resolve).toHaveBeenCalledOnce()
})

test('a signal ends a request that gets no answer, and a body that stalls', async () => {
  const server = await listen((request, response) => request.url === '/body' && response.write('a'))
  const origin = `http://127.0.0.1:${server.port}`
  const send = publicFetch({ trustedOrigins: [origin] })
  await expect(send(origin, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ name: 'TimeoutError' })
  const cancel = new AbortController()
  const response = await send(`${origin}/body`, { signal: cancel.signal })
  cancel.abort()
  await expect(response.text()).rejects.toThrow()
})

test('an unknown option is refused', () => {
  expect(() => publicFetch({ trustedOrigin: [] })).toThrow('trustedOrigins')
})

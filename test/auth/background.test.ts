// What a legacy client sends of its own accord never puts a sign-in before the user.
import { Client } from 'pipit-mcp'
import { clientCredentials } from 'pipit-mcp/auth'
import { expect, onTestFinished, test, vi } from 'vitest'
import { failureOf, fakeNetwork, ISSUER, MCP } from './fake-network.ts'

/** A signed-in client whose notification stream is open. `push` and `cut` act on that stream. */
async function streaming(authOptions) {
  const net = fakeNetwork()
  const serve = net.routes[MCP]
  const streams = []
  net.routes[MCP] = async (request) => {
    const response = await serve(request)
    if (request.method !== 'GET' || !response.ok) return response
    await response.body.cancel()
    return new Response(new ReadableStream({ start: (stream) => void streams.push(stream) }), response)
  }
  const auth = net.oauth({ authorize: (page) => net.approve(page), ...authOptions })
  /** The requests that `auth` gave up on, and a step to take before it says so. */
  const refusals = { methods: [], before: () => {} }
  async function challenged(failure) {
    if (await auth.challenged(failure)) return true
    refusals.before()
    refusals.methods.push(failure.method)
    return false
  }
  const client = new Client(MCP, {
    auth: { ...auth, challenged },
    fetch: net.fetch,
    protocolVersion: '2025-11-25',
    roots: [],
    onError() {},
  })
  onTestFinished(() => client.close())
  await client.callTool('read')
  await expect.poll(() => streams).toHaveLength(1)
  const push = (message) =>
    streams.at(-1).enqueue(Buffer.from(`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`))
  return { net, auth, client, streams, refusals, push, cut: () => streams.at(-1).close() }
}

test.for([
  ['forget()', ({ auth }) => auth.forget(MCP)],
  ['the death of its tokens', ({ net }) => [net.accessTokens.clear(), net.refreshTokens.clear()]],
])('after %s, the stream waits for a call to sign in', async ([, signOut]) => {
  const setting = await streaming()
  const { net, client, streams, refusals, cut } = setting
  await signOut(setting)
  cut()
  await expect.poll(() => refusals.methods).toEqual(['GET'])
  expect(net.signIns).toHaveLength(1)
  await client.callTool('read')
  await expect.poll(() => streams).toHaveLength(2)
  expect(net.signIns).toHaveLength(2)
})

test('the stream refreshes its token', async () => {
  const { net, streams, cut } = await streaming()
  net.accessTokens.clear()
  cut()
  await expect.poll(() => streams).toHaveLength(2)
  expect(net.grants()).toEqual(['authorization_code', 'refresh_token'])
})

test('the stream uses a grant that needs no person', async () => {
  const { auth, streams, cut } = await streaming({
    issuer: ISSUER,
    clientId: 'job',
    clientSecret: 's',
    grant: clientCredentials(),
  })
  await auth.forget(MCP)
  cut()
  await expect.poll(() => streams).toHaveLength(2)
})

test('a stream that is refused whatever the token is not tried again by each call', async () => {
  const { net, client, refusals, cut } = await streaming()
  const serve = net.routes[MCP]
  const refuse = vi.fn(() => new Response('', { status: 403, headers: { 'www-authenticate': 'Bearer' } }))
  net.routes[MCP] = (request) => (request.method === 'GET' ? refuse() : serve(request))
  cut()
  await expect.poll(() => refusals.methods).toEqual(['GET'])
  for (const _ of [1, 2, 3]) await client.callTool('read')
  expect(refuse).toHaveBeenCalledOnce()
})

test('the stream signs in for a listener, until that has left', async () => {
  const { net, auth, client, streams, refusals, cut } = await streaming()
  const changes = client.listen({ toolsListChanged: true })
  await changes.ready
  await auth.forget(MCP)
  cut()
  await expect.poll(() => streams).toHaveLength(2)
  changes.close()
  await auth.forget(MCP)
  cut()
  await expect.poll(() => refusals.methods).toEqual(['GET'])
  expect(net.signIns).toHaveLength(2)
})

test('the stream signs in for a listener who comes while it is being refused', async () => {
  const { net, auth, client, streams, refusals, cut } = await streaming()
  refusals.before = () => client.listen({ toolsListChanged: true })
  await auth.forget(MCP)
  cut()
  await expect.poll(() => streams).toHaveLength(2)
  expect(net.signIns).toHaveLength(2)
})

test.for(['ping', 'roots/list'])('the answer to a %s that belongs to no call starts no sign-in', async (method) => {
  const { net, auth, refusals, push } = await streaming()
  await auth.forget(MCP)
  push({ id: 'idle', method })
  await expect.poll(() => refusals.methods).toEqual(['POST'])
  expect(net.signIns).toHaveLength(1)
})

test('a call that is aborted during its sign-in starts no other to say so', async () => {
  const { net, auth, client, refusals } = await streaming()
  await auth.forget(MCP)
  const leave = new AbortController()
  const authorize = vi.spyOn(net, 'approve').mockImplementation(() => new Promise(() => leave.abort()))
  await failureOf(client.callTool('read', {}, { signal: leave.signal }))
  await expect.poll(() => refusals.methods).toEqual(['POST'])
  expect(authorize).toHaveBeenCalledOnce()
})

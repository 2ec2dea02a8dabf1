// What a person holds open ends with their sign-in, whichever worker holds it.
import { MemoryHub, MemorySessionStore, Registry } from 'pipit-mcp'
import { events } from 'pipit-mcp/events'
import { github, login } from 'pipit-mcp/login'
import { expect, onTestFinished, test } from 'vitest'
import { clientOf, collect, eventually, startReceiver } from '../extensions/events/setting.ts'
import { modern, served, session } from '../support/raw-http.ts'
import { APP } from './mock-providers.ts'
import { MCP, SECRET, startSite } from './site.ts'

/** People sign in and out at `site`. They listen at `url`, which is another worker. */
async function twoWorkers() {
  const [sessionStore, hub] = [new MemorySessionStore(), new MemoryHub()]
  const site = await startSite({ stores: [sessionStore], hub })
  const receiver = await startReceiver()
  const feed = events({ webhooks: { trustedOrigins: [receiver.origin] } }).type('note.added')
  const registry = new Registry('notes', '1', { sessionStore, hub }).extension(feed).tool('read', {}, () => '')
  onTestFinished(() => registry.close())
  const auth = login({ provider: github({ ...APP, url: site.mock.url }), secret: SECRET, allow: () => true })
  const { url } = await served(registry, { auth, publicUrl: MCP })
  return { site, url, feed, registry, webhook: receiver.webhook }
}

const headersOf = ({ access_token }) => ({ authorization: `Bearer ${access_token}` })
const listen = (url, tokens) =>
  modern(url, 'subscriptions/listen', { notifications: { toolsListChanged: true } }, { headers: headersOf(tokens) })

test.each([
  ['subscriptions/listen', listen],
  ['a legacy GET stream', async (url, tokens) => (await session(url, '2025-11-25', headersOf(tokens))).get()],
  [
    'events/stream',
    (url, tokens) => modern(url, 'events/stream', { name: 'note.added' }, { headers: headersOf(tokens) }),
  ],
])('%s ends when its person is signed out', async (_name, open) => {
  const { site, url } = await twoWorkers()
  const tokens = await site.signIn()
  const stream = await open(url, tokens)
  expect(stream.status).toBe(200)
  await site.auth.revoke((await site.whoami(tokens)).subject)
  await expect(stream.rest()).resolves.toBeInstanceOf(Array)
})

test("a client that ends its own sign-in leaves the person's other streams open", async () => {
  const { site, url, registry } = await twoWorkers()
  const [ended, kept] = [await site.signIn(), await site.signIn()]
  const [endedStream, keptStream] = [await listen(url, ended), await listen(url, kept)]
  await keptStream.next()
  await site.revoke(ended.client_id, ended.refresh_token)
  await endedStream.rest()
  await registry.notify.toolsListChanged()
  expect((await keptStream.next()).message.method).toBe('notifications/tools/list_changed')
})

test('a webhook is sent no event after its sign-in has ended, and is told why', async () => {
  const { site, url, feed, webhook } = await twoWorkers()
  const tokens = await site.signIn()
  const { seen, ended } = await collect(clientOf(url, { token: tokens.access_token }), { webhook }, 'note.added')
  await feed.emit('note.added', { n: 1 })
  await eventually(() => expect(seen).toEqual([1]))
  await site.revoke(tokens.client_id, tokens.access_token)
  await feed.emit('note.added', { n: 2 })
  expect(await ended).toMatchObject({ code: -32024, message: expect.stringContaining('sign-in') })
  expect(seen).toEqual([1])
})

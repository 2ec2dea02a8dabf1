// Servers that share a database, and were given no prefix.
import { Registry } from 'pipit-mcp'
import { events } from 'pipit-mcp/events'
import { expect, test } from 'vitest'
import { KINDS } from '../support/databases.ts'
import { modern, served, session } from '../support/raw-http.ts'
import { describeOn, opened } from './backends.ts'

for (const kind of KINDS) {
  describeOn(kind, (database) => {
    async function start(name, options = {}) {
      const backend = await opened(kind, database().target, { timeoutMs: 20_000, ...options })
      const feed = events({ webhooks: false }).type('sale')
      const registry = new Registry(name, '1.0', { ...backend })
        .extension(feed)
        .tool('ask', {}, async (_, ex) => (await ex.ask('sure', { message: 'Sure?' })).action)
      return { backend, feed, registry, url: (await served(registry)).url }
    }

    test('workers of one server share their state, and another server sees none of it', async () => {
      const workers = await Promise.all(['shop', 'shop', 'bank', 'bank'].map((name) => start(name)))
      const sessions = await Promise.all(workers.map(({ url }) => session(url)))
      const statusesOf = (legacy) =>
        Promise.all(workers.map(async ({ url }) => (await legacy.request('ping', {}, url)).status))
      expect(await statusesOf(sessions[0])).toEqual([200, 200, 404, 404])
      expect(await statusesOf(sessions[3])).toEqual([404, 404, 200, 200])

      const [shop, otherShop, bank] = workers
      const { requestState } = (await modern(shop.url, 'tools/call', { name: 'ask' })).json.result
      const answer = { name: 'ask', requestState, inputResponses: { sure: { action: 'decline' } } }
      expect((await modern(bank.url, 'tools/call', answer)).json.error.message).toContain('requestState is unknown')
      expect((await modern(otherShop.url, 'tools/call', answer)).json.result.content[0].text).toBe('decline')

      const poll = async ({ url }, cursor) => (await modern(url, 'events/poll', { name: 'sale', cursor })).json.result
      const { cursor } = await poll(shop, null)
      await shop.feed.emit('sale', { of: 'shop' })
      await bank.feed.emit('sale', { of: 'bank' })
      const seen = await Promise.all(workers.map(async (worker) => (await poll(worker, cursor)).events))
      expect(seen.map((list) => list.map(({ data }) => data.of).join())).toEqual(['shop', 'shop', 'bank', 'bank'])
    })

    test('a worker that starts after the database has lost its state agrees with those that are running', async () => {
      const { sessionStore } = (await start('other')).backend
      await sessionStore.delete('first-server')
      const shop = await start('shop', { sweepMs: 20 })
      const legacy = await session(shop.url)
      await sessionStore.delete('first-server')
      await expect.poll(() => sessionStore.get('first-server'), { timeout: 20_000 }).toBeDefined()
      expect((await legacy.request('ping', {}, (await start('bank')).url)).status).toBe(404)
      expect((await legacy.request('ping', {}, (await start('shop')).url)).status).toBe(200)
    })

    test('a wrapper around the store is not bypassed', async () => {
      const { sessionStore } = await opened(kind, database().target, { timeoutMs: 20_000 })
      const keys = []
      const wrapper = new Proxy(sessionStore, {
        get: (store, name) => (name === 'create' ? logged : store[name]?.bind(store)),
      })
      function logged(key, ...rest) {
        keys.push(key)
        return sessionStore.create(key, ...rest)
      }
      await session((await served(new Registry('shop', '1.0', { sessionStore: wrapper }))).url)
      expect(keys).toEqual([expect.stringMatching(/^session:/)])
    })

    test('registries that name the same prefix share their state, whatever they are called', async () => {
      const [before, renamed] = [await start('shop', { prefix: 'own' }), await start('store', { prefix: 'own' })]
      expect((await (await session(before.url)).request('ping', {}, renamed.url)).status).toBe(200)
    })
  })
}

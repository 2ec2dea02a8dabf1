// What users have stored must open, whole, in every later release.
import { Registry } from 'pipit-mcp'
import { describe, expect, onTestFinished, test } from 'vitest'
import { KINDS } from '../support/databases.ts'
import { modern, served, session } from '../support/raw-http.ts'
import { describeOn, newPrefix, opened, runSql } from './backends.ts'
import { lacksHistory, useRelease } from './released/release.ts'
import { shop } from './released/shop.js'

const WITH_TASKS = {
  'io.modelcontextprotocol/clientCapabilities': { extensions: { 'io.modelcontextprotocol/tasks': {} } },
}

async function resultOf(response) {
  const { json } = await response
  expect(json.error).toBeUndefined()
  return json.result
}

const textOf = async (response) => (await resultOf(response)).content[0].text
const visit = (legacy, url) => textOf(legacy.request('tools/call', { name: 'visit' }, url))
const newCart = (url) => textOf(modern(url, 'tools/call', { name: 'new_cart' }))
const addMilk = async (url, id) =>
  (await resultOf(modern(url, 'resources/read', { uri: `cart://${id}` }))).contents[0].text

/** Starts a booking, or answers the question that it has asked. */
function book(url, asked?, action = 'accept') {
  const answers = asked && { [Object.keys(asked.inputRequests)[0]]: { action, content: {} } }
  return resultOf(
    modern(url, 'tools/call', { name: 'book', requestState: asked?.requestState, inputResponses: answers }),
  )
}

function getTask(url, taskId) {
  return resultOf(modern(url, 'tasks/get', { taskId }, { meta: WITH_TASKS, headers: { 'mcp-name': taskId } }))
}

describe.skipIf(lacksHistory())('state of format 1', () => {
  const startRelease = useRelease()

  for (const kind of KINDS) {
    describeOn(kind, (database) => {
      // Both cases use the default prefix of one database, so the second also finds the events of the first.
      const published = []

      test.each(['the first', 'a later'])(
        'that the first release left under the default prefix is used further by %s server to open it',
        async (order) => {
          const old = await startRelease(kind, database().target, 'pipit')
          const legacy = await session(old.url)
          expect(await visit(legacy, old.url)).toBe('1')
          const cart = await newCart(old.url)
          const atFirstQuestion = await book(old.url)
          const atSecondQuestion = await book(old.url, await book(old.url), 'decline')
          const atLastQuestion = await book(old.url, await book(old.url))
          const finished = await book(old.url, atLastQuestion)
          const { taskId } = await resultOf(modern(old.url, 'tools/call', { name: 'export' }, { meta: WITH_TASKS }))
          await expect.poll(async () => (await getTask(old.url, taskId)).status).toBe('completed')
          await old.stop()

          const charges = []
          const backend = await opened(kind, database().target, { timeoutMs: 20_000 })
          if (order === 'a later') {
            await backend.sessionStore.delete('first-server')
            await session((await served(new Registry('bank', '1.0', { ...backend }))).url)
          }
          const { url } = await served(shop(backend, charges))
          expect([await visit(legacy, url), await visit(legacy, url)]).toEqual(['2', '3'])
          expect([await addMilk(url, cart), await addMilk(url, cart)]).toEqual(['tea 🍵,milk', 'tea 🍵,milk,milk'])
          expect((await book(url, await book(url, atFirstQuestion))).content[0].text).toBe('receipt 1, accept, accept')
          expect((await book(url, atSecondQuestion)).content[0].text).toBe('receipt 2, decline, accept')
          expect((await book(url, atLastQuestion)).content).toEqual(finished.content)
          expect(charges).toEqual([])
          expect(await getTask(url, taskId)).toMatchObject({ result: { content: [{ text: '120 rows' }] } })

          await backend.hub.publish('news', { from: 'today' })
          published.push('the release', 'today')
          const { events } = await backend.hub.read('news')
          expect(events.map(({ data }) => data.from)).toEqual(published)
        },
      )

      test("is kept whole, though it is more than today's caps allow", async () => {
        const prefix = newPrefix()
        const old = await startRelease(kind, database().target, prefix)
        const carts = await Promise.all(Array.from({ length: 10 }, () => newCart(old.url)))
        await old.stop()
        const { url } = await served(shop(await opened(kind, database().target, { prefix, maxRecords: 3 })))
        for (let count = 0; count < 10; count++) await session(url)
        for (const cart of carts) expect(await addMilk(url, cart)).toBe('tea 🍵,milk')
      })

      test.runIf(kind === 'postgres')('can be written to under a publication of all tables', async () => {
        const prefix = newPrefix()
        await (await startRelease(kind, database().target, prefix)).stop()
        await runSql(database().target, 'CREATE PUBLICATION everything FOR ALL TABLES')
        onTestFinished(() => runSql(database().target, 'DROP PUBLICATION everything'))
        const { hub } = await opened(kind, database().target, { prefix })
        await hub.publish('news', { from: 'today' })
        expect((await hub.read('news')).events).toHaveLength(2)
      })

      test("is shared by that release's workers and today's, as during a rolling upgrade", async () => {
        const prefix = newPrefix()
        const old = await startRelease(kind, database().target, prefix)
        const { url } = await served(shop(await opened(kind, database().target, { prefix, timeoutMs: 20_000 })))
        for (const [one, other] of [
          [old.url, url],
          [url, old.url],
        ]) {
          const legacy = await session(one)
          expect([await visit(legacy, other), await visit(legacy, one)]).toEqual(['1', '2'])
          expect(await addMilk(other, await newCart(one))).toBe('tea 🍵,milk')
        }
        await old.stop()
      })
    })
  }
})

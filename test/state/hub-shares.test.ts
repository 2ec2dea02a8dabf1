// One caller's flood must cost nobody else an event, a cursor or a reply.
import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { latch, served, session } from '../support/raw-http.ts'
import { describeOnEveryBackend, heard } from './backends.ts'

const range = (length: number) => Array.from({ length }, (_, n) => n)
const dataOf = ({ events }) => events.map(({ data }) => data)

describeOnEveryBackend((open) => {
  test.each([
    ['many', 2000, ''],
    ['large', 200, 'x'.repeat(20_000)],
  ])('a flood of %s events drops only its own oldest, and keeps within the caps', async (_name, count, padding) => {
    const [one, other] = (await open({ maxEvents: 400, maxBytes: 400_000 })).map(({ hub }) => hub)
    const live = await heard(other, 'news')
    const cursors = [await other.head()]
    for (let n = 0; n < count; n += 10) {
      for (const step of range(10)) {
        const published = [one, other][step % 2].publish('shared', { n: n + step, padding }, 'mallory')
        if (padding || step > 7) await published
      }
      if (n !== 20) continue
      cursors.push(await one.head())
      await Promise.all([one.publish('shared', 'reply', 'ann'), one.publish('news', 'first')])
    }
    await one.publish('news', 'last')

    for (const cursor of cursors) {
      const page = await other.read('news', cursor)
      expect([dataOf(page), page.gap]).toEqual([['first', 'last'], false])
    }
    await expect.poll(() => live).toEqual(['first', 'last'])
    const [oldest, ...kept] = dataOf(await other.read('shared'))
    expect([oldest, kept.some(({ n }) => n === count - 1)]).toEqual(['reply', true])
    expect(kept.length).toBeLessThanOrEqual(padding ? 20 : 400)
  })

  test("after a flood, the server's own events still go oldest first, with a gap", async () => {
    const [{ hub }] = await open({ maxEvents: 100 })
    const start = await hub.head()
    for (const _ of range(30)) await Promise.all(range(10).map((n) => hub.publish('flood', n, 'mallory')))
    for (const _ of range(30)) await Promise.all(range(10).map((n) => hub.publish('news', n)))
    const { events, gap } = await hub.read('news', start)
    expect([events.length, gap]).toEqual([100, true])
  })

  test('a call is resumed although another caller has flooded the hub with answers to nothing', async () => {
    const [backend] = await open({ maxBytes: 200_000 })
    const [mayEnd, hasEnded] = [latch(), latch()]
    const registry = new Registry('shop', '1.0', { ...backend }).tool('order', {}, async (_, ex) => {
      await ex.disconnect()
      await mayEnd
      setImmediate(hasEnded.open)
      return 'ordered'
    })
    const { url } = await served(registry, { trustProxy: true, allowedHosts: ['127.0.0.1'] })
    const from = (address) => session(url, '2025-11-25', { 'x-forwarded-for': address })
    const ann = await from('192.0.2.1')
    const { id } = await (await ann.request('tools/call', { name: 'order' })).next()
    mayEnd.open()
    await hasEnded
    for (const n of range(40))
      await (await from('192.0.2.2')).post({ jsonrpc: '2.0', id: n, result: { padding: 'x'.repeat(10_000) } })
    expect((await (await ann.get(id)).rest())[0].result.content[0].text).toBe('ordered')
  })
})

import { once } from 'node:events'
import { Registry, ToolError } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { call, entries, fill, open, press, result, soon, state, switchRevision, textIn, traffic } from './page.ts'
import { served } from './registries.ts'
import { relayTo } from './relay.ts'

const REVISIONS = ['2026-07-28', '2025-11-25', '2024-11-05']
const badGateway = (_, response) => response.writeHead(502).end('The upstream is away.')

/** A resource whose reading is whatever `gauge.read` gives at the time. */
function withGauge() {
  const gauge = { read: (): string => 'one' }
  return { gauge, registry: new Registry('plant', '1').resource('plant://gauge', {}, () => gauge.read()) }
}

async function watchGauge(page) {
  await open(page, 'plant://gauge')
  await press(page, /^Read$/)
  await page.getByLabel('Watch for updates').check()
  await soon(() =>
    traffic(page)
      .filter({ hasText: /resources\/read.*\d m?s$/ })
      .count(),
  ).toBe(2)
}

describeInBrowser('the state that the console shows is the real one', (visit) => {
  test.each(REVISIONS)('after a restart on %s it shows the new server alone, and keeps the form', async (revision) => {
    const input = z.object({ text: z.string() })
    const echoing = (name) => new Registry(name, '1').tool('echo', { input }, ({ text }) => `${name}: ${text}`)
    const server = await served(echoing('before').prompt('last', {}, () => ''))
    const page = await visit(server.consoleUrl)
    await switchRevision(page, revision)
    await open(page, 'echo')
    await fill(page, { text: 'hel' })
    await server.close()
    await textIn(state(page)).toBe('Unreachable')

    await served(echoing('after'), { port: Number(new URL(server.url).port) })
    await textIn(page.getByRole('heading', { level: 1 })).toBe('after')
    await textIn(page.getByRole('navigation').locator('section')).toBe('Tools 1echo')
    await page.keyboard.type('lo\n')
    await textIn(result(page)).toContain('after: hello')
  })

  test.each(REVISIONS)("a proxy's 502 on %s pauses a watch, which then catches up", async (revision) => {
    const { gauge, registry } = withGauge()
    const relay = await relayTo((await served(registry)).url)
    const page = await visit(relay.consoleUrl)
    await switchRevision(page, revision)
    await watchGauge(page)
    relay.intercept = badGateway
    relay.cut()
    await textIn(state(page)).toBe('Unreachable')
    await textIn(page.getByRole('alert')).toContain('The upstream is away.')
    await textIn(traffic(page)).toMatch(/HTTP 502.*× \d/)
    expect(await page.getByLabel('Watch for updates').isChecked()).toBe(false)
    expect((await traffic(page).allTextContents()).filter((row) => row.endsWith('open'))).toEqual([])

    gauge.read = () => 'two'
    relay.intercept = () => false
    await textIn(result(page).locator('pre')).toBe('two')
    expect(await page.getByLabel('Watch for updates').isChecked()).toBe(true)
  })

  test.each(REVISIONS)('a token that stops working on %s is told, with the reason', async (revision) => {
    let isValid = true
    const auth = bearer({ verify: () => (isValid ? { subject: 'ada', scopes: [] } : undefined) })
    const { url, consoleUrl } = await served(withGauge().registry, { auth })
    const page = await visit(consoleUrl)
    await fill(page, { 'Bearer token': 'a-good-token' })
    await page.keyboard.press('Enter')
    await switchRevision(page, revision)
    await watchGauge(page)
    isValid = false
    await press(page, /^Read$/)
    await textIn(state(page)).toBe('Refused')
    const refusal = await fetch(url, { method: 'POST', headers: { authorization: 'Bearer a-good-token' } })
    await textIn(page.getByRole('alert')).toContain((await refusal.json()).error_description)
    await textIn(traffic(page).filter({ hasText: 'resources/read' }).first()).toContain('HTTP 401')
    expect(await page.getByLabel('Watch for updates').isChecked()).toBe(false)
    if (revision === REVISIONS[0]) expect(await accessibilityFaults(page)).toEqual([])
  })

  test('a watch outlives a read that fails', async () => {
    const { gauge, registry } = withGauge()
    const page = await visit((await served(registry)).consoleUrl)
    await watchGauge(page)
    gauge.read = () => {
      throw new ToolError('The sensor is warming up.')
    }
    registry.notify.resourceUpdated('plant://gauge')
    await textIn(result(page)).toContain('Error')
    gauge.read = () => 'three'
    registry.notify.resourceUpdated('plant://gauge')
    await textIn(result(page).locator('pre')).toBe('three')
  })

  test('a connection that fails is tried again, and a list or stream that hangs costs only itself', async () => {
    const relay = await relayTo((await served(withGauge().registry.tool('ring', {}, () => 'Rung.'))).url)
    relay.intercept = badGateway
    const page = await visit(relay.consoleUrl)
    await textIn(page.getByRole('main')).toContain('Could not connect')
    relay.intercept = (method) => method === 'resources/list' || method === 'subscriptions/listen'
    await call(page, 'ring')
    await textIn(result(page)).toContain('Rung.')
    await textIn(page.getByRole('navigation')).toContain('Resources Loading…')
  })

  test('a server that ends each subscription at once can still be called', async () => {
    const relay = await relayTo((await served(new Registry('brief', '1').tool('ring', {}, () => 'Rung.'))).url)
    const acknowledged = {
      jsonrpc: '2.0',
      method: 'notifications/subscriptions/acknowledged',
      params: { notifications: {} },
    }
    let listens = 0
    relay.intercept = (method, response, id) => {
      if (method !== 'subscriptions/listen') return false
      listens++
      acknowledged.params._meta = { 'io.modelcontextprotocol/subscriptionId': id }
      return response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(`data: ${JSON.stringify(acknowledged)}\n\n`)
    }
    const page = await visit(`${relay.consoleUrl}#tool=ring`)
    await soon(() => listens).toBeGreaterThan(3)
    // A click may fall into the instant of a handshake.
    await soon(() => press(page, 'Call tool').then(() => result(page).allTextContents())).toEqual([
      expect.stringContaining('Rung.'),
    ])
  })

  test('one request that a proxy refuses is no gap', async () => {
    const relay = await relayTo((await served(withGauge().registry.tool('ring', {}, () => 'Rung.'))).url)
    relay.intercept = (method, response) => method === 'tools/list' && badGateway(method, response)
    const page = await visit(relay.consoleUrl)
    await textIn(page.getByRole('navigation')).toContain('The upstream is away.')
    relay.intercept = () => false
    await press(page, 'Try again')
    await textIn(entries(page)).toBe('ring\nplant://gauge')
    await soon(() => traffic(page).filter({ hasText: 'subscriptions/listen' }).count()).toBe(1)
  })

  test('a call that is under way outlives a gap', async () => {
    const finish = new EventTarget()
    const registry = new Registry('slow', '1').tool('wait', {}, async (_, ex) => {
      await ex.progress(1, 2, 'Halfway.')
      await once(finish, 'now')
      return 'Finished.'
    })
    const page = await visit((await served(registry)).consoleUrl)
    await call(page, 'wait')
    await textIn(page.getByRole('main')).toContain('Halfway.')
    await press(page, 'Reconnect')
    await soon(() => traffic(page).filter({ hasText: 'tools/list' }).count()).toBe(2)
    finish.dispatchEvent(new Event('now'))
    await textIn(result(page)).toContain('Finished.')
  })

  test('Cancel claims nothing of the server, keeps the focus, and Traffic shows that the notice was lost', async () => {
    const relay = await relayTo(
      (await served(new Registry('slow', '1').tool('wait', {}, () => new Promise(() => {})))).url,
    )
    const page = await visit(relay.consoleUrl)
    await switchRevision(page, '2025-11-25')
    await call(page, 'wait')
    relay.intercept = (method, response) => method === 'notifications/cancelled' && badGateway(method, response)
    await press(page, /^Cancel$/)
    await textIn(result(page)).toContain('The console has stopped waiting.')
    await textIn(traffic(page).filter({ hasText: 'notifications/cancelled' })).toContain('HTTP 502')
    expect(await page.locator(':focus').getByRole('region', { name: 'Result' }).count()).toBe(1)
  })

  test('Traffic folds only messages that are alike', async () => {
    const registry = new Registry('loud', '1').tool('talk', {}, async (_, ex) => {
      for (const line of ['first', 'second', 'second']) await ex.log('info', line)
      return ''
    })
    const page = await visit((await served(registry)).consoleUrl)
    await call(page, 'talk')
    await textIn(traffic(page).filter({ hasText: 'notifications/message' })).toMatch(/^.* second× 2\n.* first$/)
  })
})

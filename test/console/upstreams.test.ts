import { Registry } from 'pipit-mcp'
import { proxy } from 'pipit-mcp/proxy'
import { expect, onTestFinished, test } from 'vitest'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { freePort } from '../support/databases.ts'
import { entries, textIn, traffic } from './page.ts'
import { served } from './registries.ts'

describeInBrowser('the console on a gateway', (visit) => {
  test("shows each upstream's state, and follows one that comes up", async () => {
    const upstream = (name: string) => new Registry(`${name}-server`, '2.1').tool('status', {}, () => name)
    const port = await freePort()
    const gateway = new Registry('gateway', '1', { onError: () => {} })
      .mount(proxy(upstream('git'), { name: 'git' }), { prefix: 'git' })
      .mount(proxy(`http://127.0.0.1:${port}/mcp`, { name: 'mail' }), { prefix: 'mail' })
    onTestFinished(() => gateway.close())
    const page = await visit((await served(gateway)).consoleUrl)
    const upstreams = page.getByRole('region', { name: 'Upstreams', exact: true }).getByRole('listitem')
    const down = page.getByRole('region', { name: 'Upstreams that are down' }).getByRole('listitem')
    await textIn(upstreams).toMatch(/^gitConnectedgit-server · 2\.1 · 2026-07-28\nmailFailed.+/)
    await textIn(down).toMatch(/^mailFailed/)
    await textIn(entries(page)).toBe('git_status')
    await textIn(traffic(page).filter({ hasText: 'upstreams' })).toMatch(/× \d/)
    expect(await accessibilityFaults(page)).toEqual([])

    await served(upstream('mail'), { port })
    await textIn(entries(page)).toBe('git_status\nmail_status')
    await textIn(upstreams.last()).toMatch(/^mailConnected/)
    expect(await down.count()).toBe(0)
  })
})

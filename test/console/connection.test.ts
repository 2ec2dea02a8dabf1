import { Registry } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { expect, test } from 'vitest'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { call, entries, fill, notifications, press, result, soon, switchRevision, textIn, traffic } from './page.ts'
import { served } from './registries.ts'

const withTool = (name: string) =>
  new Registry('Café Desk', '1').tool(name, {}, (_, ex) => ex.principal?.subject ?? name)

describeInBrowser("the console's connection", (visit) => {
  test('sends a token, and keeps it nowhere', async () => {
    const token = 'open-sesame-123'
    const auth = bearer({ verify: (given) => (given === token ? { subject: 'ada', scopes: [] } : undefined) })
    const { consoleUrl } = await served(withTool('whoami'), { auth })
    const page = await visit(consoleUrl, { permissions: ['clipboard-read', 'clipboard-write'] })
    const heading = page.getByRole('main').getByRole('heading')
    await textIn(heading).toBe('This server needs a token')
    expect(await accessibilityFaults(page)).toEqual([])
    await fill(page, { 'Bearer token': 'wrong' })
    await page.keyboard.press('Enter')
    await textIn(heading).toBe('The server refused this token')
    await fill(page, { 'Bearer token': ` Bearer ${token} ` })
    await page.keyboard.press('Enter')
    await call(page, 'whoami')
    await textIn(result(page)).toContain('ada')

    await press(page, 'Add to a host')
    await press(page, 'Codex')
    await page.getByRole('dialog').getByRole('button', { name: 'Copy' }).click()
    await soon(() => page.evaluate('navigator.clipboard.readText()')).toBe(
      `[mcp_servers.cafe-desk]\nurl = "${consoleUrl.replace('console', 'mcp')}"\nbearer_token_env_var = "MCP_TOKEN"`,
    )
    expect(await accessibilityFaults(page)).toEqual([])
    expect((await page.content()) + page.url()).not.toContain(token)
    expect(await page.context().storageState({ indexedDB: true })).toEqual({ cookies: [], origins: [] })
    expect(await page.evaluate('sessionStorage.length')).toBe(0)
    await page.reload()
    await textIn(heading).toBe('This server needs a token')
    expect(await page.getByLabel('Bearer token').inputValue()).toBe('')
  })

  test.each(['2026-07-28', '2025-11-25', '2024-11-05'])("follows a list's changes on %s", async (revision) => {
    const registry = withTool('first')
    const server = await served(registry)
    const page = await visit(server.consoleUrl)
    await switchRevision(page, revision)
    registry.tool('second', {}, () => 2)
    await textIn(entries(page)).toBe('first\nsecond')
    await textIn(await notifications(page)).toContain('The list of tools')
    registry.remove('tool', 'first')
    await textIn(entries(page)).toBe('second')
  })

  test('says so when the server lacks the chosen revision', async () => {
    const page = await visit((await served(new Registry('new', '1', { protocolVersions: ['2026-07-28'] }))).consoleUrl)
    await page.getByLabel('Protocol revision').selectOption('2025-06-18')
    await textIn(page.getByRole('main')).toMatch(/Could not connect.*2026-07-28/s)
    await switchRevision(page, '2026-07-28')
  })

  test('draws a bounded part of 2,000 tools, and finds any of them', async () => {
    const registry = new Registry('many', '1')
    for (let index = 0; index < 2000; index++)
      registry.tool(`tool_${index}`, { description: `Café ${index}` }, () => index)
    const page = await visit((await served(registry)).consoleUrl)
    await soon(() => entries(page).count()).toBe(30)
    await press(page, 'Show 200 of 1,970 more')
    await soon(() => entries(page).count()).toBe(230)
    await fill(page, { Search: '1999 CAFE' })
    await textIn(entries(page)).toBe('tool_1999')
    await call(page, 'tool_1999')
    await textIn(result(page).locator('pre')).toBe('1999')
  })

  test('keeps its logs bounded under a flood', async () => {
    const registry = new Registry('loud', '1').tool('flood', {}, async (_, ex) => {
      for (let step = 1; step <= 2000; step++) await Promise.all([ex.progress(step), ex.log('info', `line ${step}`)])
      return 'over'
    })
    const page = await visit((await served(registry)).consoleUrl)
    await call(page, 'flood')
    await textIn(result(page)).toContain('over')
    await soon(() => traffic(page).count()).toBe(200)
    const notices = await notifications(page)
    await textIn(notices.first()).toContain('line 2000')
    expect(await notices.count()).toBe(200)
  })
})

import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Registry } from 'pipit-mcp'
import { skills } from 'pipit-mcp/skills'
import { tasks } from 'pipit-mcp/tasks'
import { expect, test } from 'vitest'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { scratch } from '../support/installed.ts'
import { call, press, result, soon, switchRevision, textIn } from './page.ts'
import { served } from './registries.ts'

describeInBrowser('tasks and skills in the console', (visit) => {
  async function startExport() {
    const job = { runs: 0, goOn: () => {}, signal: undefined }
    const registry = new Registry('reports', '1')
      .extension(tasks())
      .tool('export', { task: 'required' }, async (_, ex) => {
        job.runs++
        job.signal = ex.signal
        await new Promise<void>((resolve) => {
          job.goOn = resolve
          ex.progress(1, 2, 'Rows gathered.')
        })
        return `Archived rows: ${(await ex.ask('archived', { message: 'Include archived rows?' })).action}`
      })
    return { job, page: await visit((await served(registry)).consoleUrl) }
  }

  test('a task shows its progress, outlives a reload, asks, and gives its result', async () => {
    const { job, page } = await startExport()
    await call(page, 'export')
    await textIn(page.getByRole('main')).toMatch(/the task .*Rows gathered\./s)
    await page.locator('.task').getByRole('link').click()
    await page.reload()
    await press(page, 'Follow task')
    job.goOn()
    await press(page, 'Accept')
    await textIn(result(page)).toContain('Archived rows: accept')
    expect(job.runs).toBe(1)
  })

  test('a revision without tasks points to one that has them, where Cancel stops the task', async () => {
    const { job, page } = await startExport()
    await switchRevision(page, '2025-06-18')
    await call(page, 'export')
    await press(page, 'Switch to 2026-07-28')
    await soon(() => page.getByLabel('Protocol revision').inputValue()).toBe('2026-07-28')
    await press(page, 'Call tool')
    await textIn(page.getByRole('main')).toContain('Rows gathered.')
    await press(page, /^Cancel$/)
    await soon(() => job.signal.aborted).toBe(true)
  })

  test("a skill's files are read and held against their digests", async () => {
    const folder = join(await scratch(), 'refunds')
    mkdirSync(folder)
    writeFileSync(join(folder, 'SKILL.md'), '---\nname: refunds\ndescription: Refund an order.\n---\nSee émail.md.\n')
    writeFileSync(join(folder, 'logo.bin'), Buffer.from([0, 255, 128]))
    const page = await visit((await served(new Registry('support', '1').extension(await skills(folder)))).consoleUrl)
    await page
      .locator('section', { hasText: /^Skills/ })
      .getByRole('link')
      .click()
    await press(page, /^Read$/)
    await textIn(result(page)).toMatch(/has the digest.*See émail\.md/s)
    expect(await accessibilityFaults(page)).toEqual([])
    await page.getByLabel('file').selectOption('logo.bin, 3 B')
    await press(page, /^Read$/)
    await textIn(result(page)).toMatch(/has the digest.*Download/s)

    await page.route('**/mcp', async (route) => {
      const response = await route.fetch()
      await route.fulfill({ response, body: (await response.text()).replace('AP+A', 'AAAA') })
    })
    await press(page, /^Read$/)
    await textIn(result(page)).toContain('does not have the digest')
  })
})

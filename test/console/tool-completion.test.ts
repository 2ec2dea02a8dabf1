import { choices, Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { combobox, fill, open, options, press, result, switchRevision, textIn } from './page.ts'
import { MARKUP, served } from './registries.ts'

const people = choices(
  [
    { value: '812345678901234567', title: 'John Smith', description: MARKUP },
    { value: '7', title: 'Ada Lovelace' },
  ],
  { match: 'fuzzy' },
)

describeInBrowser("completion of a tool's arguments", (visit) => {
  const json = async (page) => JSON.parse(await result(page).locator('pre').textContent())

  test.each(['2026-07-28', '2025-11-25'])(
    'shows titles with the matched letters, and sends the value, on %s',
    async (revision) => {
      const input = { type: 'object', properties: { customer: { type: 'integer' }, note: { type: 'string' } } }
      const registry = new Registry('shop', '1').tool('bill', { input, complete: { customer: people } }, (args) => args)
      const page = await visit((await served(registry)).consoleUrl)
      await switchRevision(page, revision)
      await open(page, 'bill')
      await fill(page, { customer: 'smith jo' })
      await textIn(options(page)).toBe(`John Smith812345678901234567${MARKUP}`)
      await textIn(options(page).locator('mark')).toBe('Jo\nSmith')
      expect(await accessibilityFaults(page)).toEqual([])
      await options(page).click()
      await textIn(page.locator('.chosen-title')).toBe('John Smith')
      expect(await combobox(page, 'note').count()).toBe(0)
      await press(page, 'Call tool')
      await textIn(result(page)).toContain('"customer": 812345678901234567')
    },
  )

  test("completes a list's members, and a row's field in the light of its own row", async () => {
    const input = z.object({
      tags: z.array(z.string()),
      lines: z.array(z.object({ shelf: z.string(), sku: z.string() })),
    })
    const complete = { tags: ['gift', 'rush'], 'lines.sku': (_, filled) => [`on-${filled['lines.shelf']}`] }
    const registry = new Registry('shop', '1').tool('order', { input, complete }, (args) => args)
    const page = await visit(`${(await served(registry)).consoleUrl}#tool=order`)
    await fill(page, { tags: 'ru' })
    await options(page).click()
    for (const shelf of ['north', 'east', 'south']) {
      await press(page, 'Add an item')
      await page.getByLabel('shelf').last().fill(shelf)
      await combobox(page, 'sku').last().click()
      await options(page).click()
    }
    await press(page, 'Remove Item 2')
    await press(page, 'Call tool')
    expect(await json(page)).toEqual({
      tags: ['rush'],
      lines: [
        { shelf: 'north', sku: 'on-north' },
        { shelf: 'south', sku: 'on-south' },
      ],
    })
  })
})

import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { describeInBrowser } from '../support/browser.ts'
import { call, combobox, fill, open, options, press, result, soon, state, textIn } from './page.ts'
import { served, workshop } from './registries.ts'

describeInBrowser('one gesture does one thing', (visit) => {
  /** With the page's clock stopped, every step of a test comes at the same instant, however busy the machine is. */
  async function start(registry) {
    const page = await visit('about:blank')
    await page.clock.install()
    await page.goto((await served(registry)).consoleUrl)
    await textIn(state(page)).toBe('Connected')
    const stopClock = async () => page.clock.pauseAt((await page.evaluate(() => Date.now())) + 5000)
    return { page, stopClock }
  }

  test('a double or held Enter runs a tool once', async () => {
    const dropped: string[] = []
    const input = z.object({ table: z.string() })
    const { page, stopClock } = await start(
      new Registry('db', '1').tool('drop', { input }, ({ table }) => dropped.push(table)),
    )
    await open(page, 'drop')
    await fill(page, { table: 'users' })
    await stopClock()
    await page.keyboard.press('Enter')
    await textIn(result(page)).toContain('Done')
    await page.keyboard.down('Enter')
    await page.clock.runFor(2000)
    await page.keyboard.down('Enter')
    await page.keyboard.up('Enter')

    await fill(page, { table: 'orders' })
    await page.keyboard.press('Enter')
    await soon(() => dropped.at(-1)).toBe('orders')
    expect(dropped).toEqual(['users', 'orders'])
  })

  test('neither half of a double click, nor a held Escape, answers the next question', async () => {
    const { page, stopClock } = await start(workshop())
    await call(page, 'two_questions')
    const accept = page.getByRole('button', { name: 'Accept' })
    await accept.click({ trial: true })
    const { x, y } = await accept.boundingBox()
    await stopClock()
    await page.mouse.click(x + 9, y + 9)
    await textIn(page.getByRole('dialog')).toContain('The second?')
    await page.mouse.click(x + 9, y + 9)
    await page.clock.resume()
    await accept.click({ trial: true })
    await page.mouse.down({ clickCount: 2 })
    await page.mouse.up({ clickCount: 2 })
    await press(page, 'Decline')
    await textIn(result(page)).toContain('accept,decline')

    await press(page, 'Call tool')
    await textIn(page.getByRole('dialog')).toContain('The first?')
    await page.keyboard.down('Escape')
    await textIn(page.getByRole('dialog')).toContain('The second?')
    await page.keyboard.down('Escape')
    await page.keyboard.up('Escape')
    await press(page, 'Accept')
    await textIn(result(page)).toContain('cancel,accept')
  })

  test('under an open list, Enter closes it and submits nothing', async () => {
    const got: string[] = []
    const declared = { input: z.object({ fruit: z.string() }), complete: { fruit: ['apple', 'apricot'] } }
    const { page } = await start(new Registry('shop', '1').prompt('buy', declared, ({ fruit }) => `${got.push(fruit)}`))
    await open(page, 'buy')
    await combobox(page, 'fruit').fill('ap')
    await soon(() => options(page).count()).toBe(2)
    await page.keyboard.press('Enter')
    await soon(() => options(page).count()).toBe(0)
    await page.keyboard.type('x')
    await textIn(page.locator('.combobox').getByRole('status')).toBe('No suggestions')
    await page.keyboard.press('Enter')
    await textIn(result(page)).toContain('Done')
    expect(got).toEqual(['apx'])
  })
})

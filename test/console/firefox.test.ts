// Playwright needs a Firefox of its own making. Puppeteer drives the one that people have.
import puppeteer from 'puppeteer-core'
import { expect, onTestFinished, test } from 'vitest'
import desk from '../../examples/travel-desk/registry.js'
import { describeWith } from '../support/browser.ts'
import { soon } from './page.ts'
import { served, workshop } from './registries.ts'

// Without DNS, Firefox's own services reach nobody.
const launch = (executablePath: string) =>
  puppeteer.launch({ browser: 'firefox', executablePath, extraPrefsFirefox: { 'network.dns.disabled': true } })

describeWith('Firefox', 'the console in Firefox', launch, (browser) => {
  async function visit(url: string) {
    const page = await browser().newPage()
    const faults: unknown[] = []
    page.on('pageerror', (fault) => faults.push(fault))
    onTestFinished(async () => {
      await page.close()
      expect(faults).toEqual([])
    })
    await page.setViewport({ width: 1360, height: 800 })
    await page.goto(url)
    const textIn = (selector: string) => soon(() => page.$eval(selector, (element) => element.textContent))
    const click = (selector: string) => page.locator(selector).click()
    async function open(key: string) {
      await click(`nav a[href$="=${encodeURIComponent(key)}"]`)
      await soon(() => page.title()).toContain(key)
    }
    return { page, textIn, click, open, keyboard: page.keyboard }
  }

  test.each(['2026-07-28', '2025-11-25'])('completes by keyboard, asks and watches on %s', async (revision) => {
    const { page, textIn, click, open, keyboard } = await visit((await served(desk)).consoleUrl)
    await page.select('header select', revision)
    await textIn('.overview dl').toContain(revision)
    await open('plan_trip')
    await click('[role=combobox]')
    await keyboard.type('Brazil')
    await keyboard.press('Tab')
    await keyboard.type('sao p')
    await textIn('[role=option] mark').toBe('São P')
    for (const key of ['ArrowDown', 'Enter', 'Enter'] as const) await keyboard.press(key)
    await textIn('.result').toContain('São Paulo, Brazil')

    await open('travel://bookings')
    await click('[type=submit]')
    await click('.check input')
    await open('book_trip')
    await click('button::-p-text(Edit as JSON)')
    await page.locator('textarea').fill('{"country": "Peru", "city": "Lima"}')
    await click('[type=submit]')
    await page.locator('dialog textarea').fill(`Grace ${revision}`)
    await click('dialog [type=submit]')
    await textIn('.result').toContain('3 nights in Lima')
    await open('travel://bookings')
    await textIn('.result').toContain(`Grace ${revision}`)
  })

  test('keeps lines and long numbers, shows images, and notices a restart', async () => {
    const server = await served(workshop())
    const { page, textIn, click, open, keyboard } = await visit(server.consoleUrl)
    await open('shop://items/{id}')
    await click('[role=combobox]')
    await keyboard.type('a')
    await keyboard.down('Shift')
    await keyboard.press('Enter')
    await keyboard.up('Shift')
    await keyboard.type('b')
    await keyboard.press('Enter')
    await textIn('.result').toContain('Item a\nb')

    await open('media')
    await click('[type=submit]')
    await textIn('.result').toContain('"id": 12345678901234567890')
    await soon(() => page.$eval('.result img', (image) => image.naturalWidth)).toBe(120)

    await server.close()
    await textIn('header [role=status]').toBe('Unreachable')
    await served(desk, { port: Number(new URL(server.url).port) })
    await textIn('h1').toBe('travel-desk')
  })
})

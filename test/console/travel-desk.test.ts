import { PROTOCOL_VERSIONS } from 'pipit-mcp'
import { expect, test } from 'vitest'
import desk from '../../examples/travel-desk/registry.js'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import {
  call,
  combobox,
  entries,
  fill,
  notifications,
  open,
  options,
  press,
  result,
  soon,
  switchRevision,
  textIn,
  traffic,
} from './page.ts'
import { served } from './registries.ts'

describeInBrowser('the console on the travel desk', (visit) => {
  const start = async (address = '', context = {}) => visit((await served(desk)).consoleUrl + address, context)

  test('plans a trip by keyboard alone', async () => {
    const page = await start()
    await entries(page).first().waitFor()
    await page.keyboard.type('/plan')
    await textIn(entries(page)).toBe('plan_trip')
    await page.keyboard.press('Enter')
    await combobox(page, 'country').waitFor()
    await page.keyboard.press('Tab')
    await page.keyboard.type('braz')
    await textIn(options(page).first()).toBe('Brazil')
    await page.keyboard.press('ArrowDown')
    await page.keyboard.press('Tab')
    await page.keyboard.type('sao p')
    await textIn(options(page).first().locator('mark')).toBe('São P')
    for (const key of ['ArrowDown', 'Enter', 'Enter']) await page.keyboard.press(key)
    await textIn(result(page)).toContain('Plan three days in São Paulo, Brazil')
  })

  test.each(PROTOCOL_VERSIONS)('completes, calls, cancels and reads on %s', async (revision) => {
    const page = await start()
    await switchRevision(page, revision)
    await textIn(page.getByRole('definition')).toContain(revision)

    await open(page, 'plan_trip')
    await fill(page, { country: 'Brazil', city: 'lond' })
    // The two oldest revisions carry no context, so the world's biggest match comes first.
    const hasContext = PROTOCOL_VERSIONS.indexOf(revision) < 3
    await textIn(options(page).first()).toBe(hasContext ? 'Londrina' : 'London')

    await call(page, 'city_facts', { country: 'PT', city: 'Porto' })
    await textIn(result(page)).toContain('"country": "Portugal"')
    await textIn(traffic(page).first()).toMatch(/tools\/call city_facts[\d.]+ m?s$/)

    await call(page, 'take_tour', { country: 'Peru', stops: '100' })
    await soon(() => page.getByRole('progressbar').evaluate((bar: HTMLProgressElement) => bar.value)).toBeGreaterThan(0)
    await press(page, /^Cancel$/)
    await textIn(result(page)).toContain('Cancelled')
    await textIn(traffic(page).filter({ hasText: 'take_tour' })).toMatch(/cancelled$/)

    await open(page, 'travel://bookings')
    await press(page, /^Read$/)
    await textIn(result(page)).toContain('application/json')
  })

  test.each(PROTOCOL_VERSIONS.slice(0, 3))('asks before booking, and follows the bookings, on %s', async (revision) => {
    const page = await start('#resource=travel://bookings')
    await switchRevision(page, revision)
    await press(page, /^Read$/)
    await page.getByLabel('Watch for updates').check()
    await soon(() => traffic(page).filter({ hasText: 'resources/read' }).count()).toBe(2)

    await call(page, 'book_trip', { country: 'Peru', city: 'Lima' })
    await textIn(page.getByRole('dialog')).toContain('Book 3 nights in Lima, Peru?')
    await press(page, 'Decline')
    await textIn(result(page)).toContain('Nothing was booked.')

    await press(page, 'Call tool')
    await press(page, 'Accept')
    await textIn(page.getByRole('dialog').getByRole('alert')).toBe('This is required.')
    await page.keyboard.type(`Ada ${revision}\n`)
    await textIn(result(page)).toContain(`3 nights in Lima for Ada ${revision}`)
    await textIn(await notifications(page)).toContain('updatedtravel://bookings')
    await open(page, 'travel://bookings')
    await textIn(result(page)).toContain(`"traveller": "Ada ${revision}"`)
  })

  test('completes a path from words of it', async () => {
    const page = await start()
    await open(page, 'docs://guides/{+path}')
    const path = 'getting-around/trains.md'
    await combobox(page, 'path').fill('trains around')
    await options(page).filter({ hasText: path }).click()
    await press(page, /^Read$/)
    await textIn(result(page)).toContain(`docs://guides/${path} · text/markdown`)
  })

  test('keeps what was typed across items and revisions', async () => {
    const page = await start('#prompt=plan_trip')
    await fill(page, { country: 'Peru' })
    await open(page, 'draw_map')
    await page.goBack()
    await switchRevision(page, '2025-11-25')
    await soon(() => combobox(page, 'country').inputValue()).toBe('Peru')
  })

  test('the revision menu is not clipped on a phone', async () => {
    const page = await start('', { viewport: { width: 375, height: 700 } })
    const menu = page.getByLabel('Protocol revision')
    await textIn(menu).toContain('(auto)')
    const room = await menu.evaluate((select: HTMLSelectElement) => {
      const { font, paddingLeft, paddingRight } = getComputedStyle(select)
      const pen = Object.assign(document.createElement('canvas').getContext('2d'), { font })
      const padding = Number.parseFloat(paddingLeft) + Number.parseFloat(paddingRight)
      return select.clientWidth - padding - pen.measureText(select.selectedOptions[0].text).width
    })
    expect(room).toBeGreaterThanOrEqual(0)
  })

  test.each([
    ['light', 1360],
    ['dark', 1360],
    ['dark', 900],
    ['light', 360],
  ])('is accessible and fits, in %s at %i pixels', async (colorScheme, width) => {
    const page = await start('', { colorScheme, viewport: { width, height: 800 } })
    const check = async () => {
      expect(await accessibilityFaults(page)).toEqual([])
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width)
    }
    await page.getByRole('link', { name: 'Try completion' }).waitFor()
    await check()

    await page.getByRole('link', { name: 'Try completion' }).click()
    await fill(page, { city: 'san' })
    await options(page).first().waitFor()
    await page.keyboard.press('ArrowDown')
    await check()

    await page.goBack()
    await call(page, 'book_trip', { country: 'Peru', city: 'Lima' })
    await page.getByRole('dialog').waitFor()
    await check()

    await page.keyboard.press('Escape')
    await textIn(result(page)).toContain('Nothing was booked.')
    await traffic(page).first().getByRole('button').click()
    await check()
  })
})

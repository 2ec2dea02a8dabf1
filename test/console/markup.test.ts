import { expect, test } from 'vitest'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { call, combobox, notifications, open, options, press, result, switchRevision, textIn, traffic } from './page.ts'
import { MARKUP, markupRegistry, served } from './registries.ts'

describeInBrowser("markup in a server's names and values", (visit) => {
  test.each(['2026-07-28', '2025-11-25'])('stays text on %s', async (revision) => {
    const page = await visit((await served(markupRegistry())).consoleUrl)
    const shownAsText = async (locator) => {
      await textIn(locator).toContain(MARKUP)
      expect(await page.locator('#injected, b, iframe, [href^="javascript:"]').count()).toBe(0)
      expect(await page.evaluate('window.injected')).toBeUndefined()
    }
    await switchRevision(page, revision)
    await shownAsText(page.getByRole('heading', { level: 1 }))
    await shownAsText(page.getByRole('main'))

    await open(page, MARKUP)
    await combobox(page, MARKUP).fill('<img')
    await shownAsText(options(page))
    await textIn(options(page).locator('mark')).toBe('<img')
    await options(page).click()
    await press(page, 'Get prompt')
    await shownAsText(result(page))

    await open(page, 'markup://page')
    await press(page, /^Read$/)
    await shownAsText(result(page))

    await call(page, 'fail')
    await shownAsText(result(page))

    await call(page, 'markup')
    await shownAsText(page.getByRole('dialog'))
    await page.getByRole('dialog').getByRole('combobox').selectOption({ label: MARKUP })
    await press(page, 'Accept')
    await shownAsText(result(page))
    expect(await page.getByRole('link', { name: 'Download' }).getAttribute('href')).toMatch(
      /^data:application\/octet-stream;/,
    )
    expect(await accessibilityFaults(page)).toEqual([])

    await traffic(page).filter({ hasText: 'prompts/get' }).getByRole('button').click()
    await shownAsText(traffic(page))
    await shownAsText(await notifications(page))

    await press(page, 'Add to a host')
    await press(page, 'Claude Code')
    await textIn(page.getByRole('dialog').locator('pre')).toMatch(
      /^claude mcp add --transport http [a-z\d-]+ http:\S+$/,
    )
  })
})

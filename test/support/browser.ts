import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import axe from 'axe-core'
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const MISSING = 'Chromium is not on PATH, and PIPIT_CHROMIUM does not name it'

const folders = (process.env.PATH ?? '').split(delimiter)
const executablePath =
  process.env.PIPIT_CHROMIUM ||
  NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((file) => existsSync(file))

/** Opens a page for one test, which then fails if the page throws, breaks its policy or asks a foreign host. */
export type Visit = (url: string, options?: BrowserContextOptions) => Promise<Page>

/** A suite in headless Chromium. Without one it is skipped by name, and in CI it fails. */
export function describeInBrowser(name: string, suite: (visit: Visit) => void) {
  if (!executablePath && process.env.CI !== 'true')
    return describe.skip(`${name} (${MISSING})`, () => suite(null as never))
  describe(name, () => {
    let browser: Browser
    beforeAll(async () => {
      if (!executablePath) throw new Error(`${MISSING}. CI must run the browser tests.`)
      browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
    })
    afterAll(() => browser?.close())
    suite((url, options) => visit(browser, url, options))
  })
}

async function visit(browser: Browser, url: string, options?: BrowserContextOptions) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 800 }, ...options })
  context.setDefaultTimeout(10_000)
  const faults: string[] = []
  context.on('weberror', (fault) => faults.push(String(fault.error().stack)))
  context.on(
    'console',
    (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  )
  context.on(
    'request',
    (request) => /^(data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
  )
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })
  const page = await context.newPage()
  await page.goto(url)
  return page
}

/** What axe-core finds wrong with the page as it stands. */
export async function accessibilityFaults(page: Page) {
  await page.evaluate(`window.axe ? 0 : (() => { ${axe.source} })()`)
  const { violations } = (await page.evaluate('axe.run({ preload: false })')) as axe.AxeResults
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  )
}

import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import axe from 'axe-core'
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest'

const PROGRAMS = { Chromium: ['chromium', 'chromium-browser', 'google-chrome'], Firefox: ['firefox-esr', 'firefox'] }

/** Opens a page for one test, which then fails if the page throws, breaks its policy or asks a foreign host. */
export type Visit = (url: string, options?: VisitOptions) => Promise<Page>

/** `expectsBlocked` is for a test whose subject is what a policy blocks. */
type VisitOptions = BrowserContextOptions & { expectsBlocked?: boolean }

/** A suite that shares one headless browser. Without that browser it is skipped by name, and in CI it fails. */
export function describeWith<Running extends { close(): Promise<void> }>(
  kind: keyof typeof PROGRAMS,
  name: string,
  launch: (executablePath: string) => Promise<Running>,
  suite: (browser: () => Running) => void,
) {
  const variable = `PIPIT_${kind.toUpperCase()}`
  const folders = (process.env.PATH ?? '').split(delimiter)
  const places = PROGRAMS[kind].flatMap((program) => folders.map((folder) => join(folder, program)))
  const executablePath = process.env[variable] || places.find(existsSync)
  const missing = `${kind} is not on PATH, and ${variable} does not name it`
  if (!executablePath && process.env.CI !== 'true')
    return describe.skip(`${name} (${missing})`, () => suite(null as never))
  // Each step has a time-out of its own. On a busy machine, a test of many steps outlasts the usual one.
  describe(name, { timeout: 120_000 }, () => {
    let browser: Running
    beforeAll(async () => {
      if (!executablePath) throw new Error(`${missing}. CI must run the browser tests.`)
      browser = await launch(executablePath)
    })
    afterAll(() => browser?.close())
    suite(() => browser)
  })
}

/** A suite in headless Chromium. */
export function describeInBrowser(name: string, suite: (visit: Visit) => void) {
  const launch = (executablePath: string) =>
    chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  describeWith('Chromium', name, launch, (browser) => suite((url, options) => visit(browser(), url, options)))
}

async function visit(browser: Browser, url: string, { expectsBlocked, ...options }: VisitOptions = {}) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 800 }, ...options })
  context.setDefaultTimeout(10_000)
  const faults: string[] = []
  context.on('weberror', (fault) => faults.push(String(fault.error().stack)))
  context.on(
    'console',
    (message) =>
      !expectsBlocked && /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  )
  context.on(
    'request',
    (request) =>
      /^(data:|http:\/\/(127\.0\.0\.1|[\w-]+\.localhost):)/.test(request.url()) || faults.push(request.url()),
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

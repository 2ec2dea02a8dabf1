import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { kitchen } from '../../examples/runtimes/kitchen.js'
import { describeInBrowser } from '../support/browser.ts'
import { INSTALL_MS } from '../support/installed.ts'
import { MODERN, served } from '../support/raw-http.ts'
import { bundle, copyExamples } from './examples.ts'

describeInBrowser('the client in a page of another origin', (visit) => {
  const site = createServer()
  let origin
  beforeAll(async () => {
    const folder = await copyExamples()
    await bundle(folder, 'browser')
    site.on('request', async ({ url }, response) => {
      const [file, type] = url.endsWith('.js') ? ['browser.bundle.js', 'javascript'] : ['browser.html', 'html']
      response.setHeader('content-type', `text/${type}`).end(await readFile(join(folder, file)))
    })
    await once(site.listen(0, '127.0.0.1'), 'listening')
    origin = `http://127.0.0.1:${site.address().port}`
  }, INSTALL_MS)
  afterAll(() => void site.close())

  // With a publicUrl, being on loopback no longer lets a page in.
  async function open(revision, allowedOrigins) {
    const { url } = await served(kitchen(), { publicUrl: 'https://kitchen.example/mcp', allowedOrigins })
    return visit(`${origin}/?${new URLSearchParams({ server: url, revision })}`)
  }
  const textIn = (page, selector) => expect.poll(() => page.textContent(selector), { timeout: 10_000 })

  test.each([MODERN, '2025-11-25'])('completes, answers a question and hears of a change on %s', async (revision) => {
    const page = await open(revision, [origin])
    page.on('dialog', (dialog) => dialog.accept())
    await textIn(page, 'output').toBe('Ready.')
    await page.fill('input', 'cre')
    await textIn(page, 'datalist').toBe('crêpe')
    await page.fill('input', 'crêpe')
    await page.click('button')
    await textIn(page, 'output').toBe('One crêpe, coming up.')
    await textIn(page, 'pre').toBe('crêpe')
  })

  test('is kept out unless its origin is allowed', async () => {
    await textIn(await open(MODERN, []), 'output').toMatch(/Failed to fetch/)
  })
})

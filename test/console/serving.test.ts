import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, readFileSync, rmSync } from 'node:fs'
import { createServer, get } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { consoleFetchHandler, consoleNodeHandler } from 'pipit-mcp/console'
import { expect, onTestFinished, test } from 'vitest'
import { describeInBrowser } from '../support/browser.ts'
import { INSTALL_MS, installed, scratch } from '../support/installed.ts'
import { call, result, textIn } from './page.ts'
import { served, workshop } from './registries.ts'

const statusFor = (url: string, host: string) =>
  new Promise((done) => get(url, { headers: { host } }, (response) => done(response.resume().statusCode)))

test('the console is off by default', async () => {
  const { url, consoleUrl } = await served(workshop(), { console: undefined })
  expect(consoleUrl).toBeUndefined()
  expect((await fetch(new URL('/console', url))).status).toBe(404)
})

test('the page and all that it loads at the start are at most 100 KiB gzipped, under a strict policy', async () => {
  const { consoleUrl } = await served(workshop())
  const response = await fetch(consoleUrl)
  const policy = response.headers.get('content-security-policy')
  expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'")
  expect(policy).toContain("frame-ancestors 'none'")
  const sandboxes = "frame-src 'self' http://*.localhost:*;"
  expect(policy?.replace(sandboxes, '')).not.toMatch(/unsafe|\*|http/)

  const page = await response.text()
  const addresses = [...page.matchAll(/(?:src|href)="(?!data:)([^"]+)"/g)].map(
    ([, address]) => new URL(address, consoleUrl),
  )
  const assets = await Promise.all(addresses.map((address) => fetch(address)))
  expect(assets.map(({ headers }) => headers.get('content-type')?.split(';')[0])).toEqual([
    'text/css',
    'text/javascript',
  ])
  const texts = [page, ...(await Promise.all(assets.map((asset) => asset.text())))]
  expect(texts.reduce((bytes, text) => bytes + gzipSync(text).length, 0)).toBeLessThanOrEqual(100 * 1024)
})

test('what is bundled into the page ships with its licence', () => {
  const licences = readFileSync('dist/THIRD-PARTY-LICENSES.txt', 'utf8')
  for (const name of ['preact', 'eventsource-parser', '@cfworker/json-schema'])
    expect(licences).toContain(`${name}\n\n`)
})

test("the console obeys the endpoint's Host rules", async () => {
  const { consoleUrl } = await served(workshop(), { allowedHosts: ['desk.example'] })
  expect(await statusFor(consoleUrl, 'desk.example')).toBe(200)
  expect(await statusFor(`${consoleUrl}/`, 'localhost')).toBe(200)
  expect(await statusFor(consoleUrl, 'other.example')).toBe(403)
  expect(await statusFor(`${consoleUrl}?asset=x`, 'other.example')).toBe(403)
})

test('behind a proxy, the console is beside the public endpoint', async () => {
  const { url, consoleUrl } = await served(workshop(), { publicUrl: 'https://desk.example/api/mcp' })
  expect(consoleUrl).toBe('https://desk.example/api/console')
  expect(await (await fetch(new URL('/console', url))).text()).toContain('data-endpoint="/api/mcp"')
})

test('the endpoint cannot be where the console is', async () => {
  await expect(served(workshop(), { path: '/console' })).rejects.toThrow('Give the endpoint another path')
})

test('the fetch handler answers at any path, and writes the endpoint as text', async () => {
  const handler = consoleFetchHandler({ endpoint: '/mcp?a="><b>' })
  const send = (query: string, method = 'GET') => handler(new Request(`http://127.0.0.1/any/where${query}`, { method }))
  expect(await send('').text()).toContain('data-endpoint="/mcp?a=&#34;&#62;&#60;b&#62;"')
  expect(await send('', 'HEAD').text()).toBe('')
  expect([send('?from=mail').status, send('?asset=old.js').status, send('', 'POST').status]).toEqual([200, 404, 405])
})

test.each([undefined, 'mcp', '//desk.example/mcp', 'ftp://desk.example', 'https://ada:secret@desk.example'])(
  'the endpoint %s is refused',
  (endpoint) => expect(() => consoleFetchHandler({ endpoint } as never)).toThrow(/endpoint/),
)

test('an issuer joins the policy, and an unknown option is refused', async () => {
  const page = consoleFetchHandler({ endpoint: '/mcp', issuer: 'https://login.example/team', clientId: undefined })
  const { headers } = page(new Request('http://127.0.0.1/console'))
  expect(headers.get('content-security-policy')).toContain("connect-src 'self' https://login.example;")
  expect(() => consoleFetchHandler({ endpoint: '/mcp', issuer: 'login.example' })).toThrow(/issuer/)
  expect(() => consoleNodeHandler({ endpoint: '/mcp', clientID: 'a' } as never)).toThrow(/clientId/)
  await expect(served(workshop(), { console: { isuer: 'a' } as never })).rejects.toThrow(/issuer/)
})

test('the installed package serves the console, and without the option never loads it', {
  timeout: INSTALL_MS,
}, async () => {
  const project = await scratch()
  cpSync((await installed()).bare, project, { recursive: true })
  const statusWith = (console: boolean) => {
    const program = `
      import { Registry } from 'pipit-mcp'
      import { serve } from 'pipit-mcp/node'
      const server = await serve(new Registry('a', '1'), { port: 0, console: ${console} })
      process.stdout.write(String((await fetch(new URL('/console', server.url))).status))
      await server.close()`
    return execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd: project, encoding: 'utf8' })
  }
  expect(statusWith(true)).toBe('200')
  rmSync(join(project, 'node_modules/pipit-mcp/dist/console-assets.js'))
  expect(statusWith(false)).toBe('404')
})

describeInBrowser('a console on a server of its own', (visit) => {
  test('reaches an endpoint on another origin', async () => {
    const { url } = await served(workshop(), { console: false })
    const server = createServer(consoleNodeHandler({ endpoint: url })).listen(0, '127.0.0.1')
    onTestFinished(() => void server.close())
    await once(server, 'listening')
    const page = await visit(`http://127.0.0.1:${(server.address() as AddressInfo).port}/tools/try/`)
    await call(page, 'order', { name: 'Ada', count: '1' })
    await textIn(result(page)).toContain('"name": "Ada"')
  })
})

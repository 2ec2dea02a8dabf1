import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { buildSync } from 'esbuild'
import { Registry, result as whole } from 'pipit-mcp'
import { apps } from 'pipit-mcp/apps'
import type { Frame, Page } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import desk from '../../examples/travel-desk/registry.js'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { call, notifications, open, press, soon, textIn, traffic } from './page.ts'
import { served } from './registries.ts'

const PROBE = 'ui://lab/probe'

/** An app that only shakes hands. The tests then act from inside it, through `ask`, `tell` and `heard`. */
const html = `<!doctype html><title>Probe</title><script type="module">
  window.heard = []
  window.tell = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*')
  window.ask = (method, params, id = Math.random()) => new Promise((resolve) => {
    addEventListener('message', ({ data }) => data.id === id && resolve(data.result ?? data.error))
    tell({ id, method, params })
  })
  addEventListener('message', async ({ data }) => {
    if (data.method) heard.push(data)
    if (data.method !== 'ui/resource-teardown') return
    await ask('tools/call', { name: 'refresh' })
    tell({ id: data.id, result: {} })
  })
  window.greeting = await ask('ui/initialize', {})
  tell({ method: 'ui/notifications/initialized' })
  document.body.append('Ready')
</script>`

function lab(app = {}, name = 'lab') {
  return new Registry(name, '1.0')
    .extension(apps({ [PROBE]: { html, ...app } }))
    .tool('show', { app: PROBE }, () => 'shown')
    .tool('stall', { app: PROBE }, (_, { signal }) => once(signal, 'abort').then(() => 'over'))
    .tool('refresh', { app: { visibility: ['app'] } }, () => `refreshed ${name}`)
    .tool('wipe', { app: { visibility: ['model'] } }, () => 'wiped')
}

const region = (page: Page) => page.getByRole('region', { name: 'App' })
const inApp = (page: Page) => region(page).frameLocator('iframe').frameLocator('iframe')

async function probe(page: Page, tool = 'show') {
  await call(page, tool)
  await inApp(page).getByText('Ready').waitFor()
  return page.frames().at(-1) as Frame
}

const ask = (app: Frame, method: string, params: object) => app.evaluate(`ask(...${JSON.stringify([method, params])})`)

/** A loopback server that notes the paths that it is asked for. */
async function site(body = '', type = 'text/javascript') {
  const paths: string[] = []
  const server = createServer((request, response) => {
    paths.push(request.url as string)
    response.writeHead(200, { 'access-control-allow-origin': '*', 'content-type': type }).end(body)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { paths, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }
}

/** Tries each way to load from an origin, and resolves when each has loaded or failed. */
function loadFrom(app: Frame, origin: string) {
  return app.evaluate(async (origin) => {
    const elements = ['script', 'img', 'iframe'].map(
      (tag) =>
        new Promise((done) => {
          const element = document.createElement(tag)
          document.body.append(Object.assign(element, { src: `${origin}/${tag}`, onload: done, onerror: done }))
        }),
    )
    await Promise.allSettled([fetch(`${origin}/fetch`), ...elements])
  }, origin)
}

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url))

/** Runs `pipit serve` on a stdio server until the test ends, and gives the console's address. */
async function pipitServe(...command: string[]) {
  const child = spawn(process.execPath, [pathOf('../../dist/cli.js'), 'serve', '--port', '0', '--', ...command])
  const ended = once(child, 'close')
  onTestFinished(async () => void (child.kill() && (await ended)))
  for await (const line of createInterface(child.stdout)) if (line.startsWith('Console')) return line.split(/ +/)[1]
  throw new Error('pipit serve ended before it served.')
}

describeInBrowser('apps in the console', (visit) => {
  const start = async (registry, options = {}) => visit((await served(registry)).consoleUrl, options)
  const blocking = { expectsBlocked: true }

  test('the travel desk’s map gives the facts of a town that is clicked', async () => {
    const page = await start(desk)
    await call(page, 'draw_map', { country: 'Portugal' })
    await textIn(inApp(page).getByRole('status')).toBe('Click a town for its facts.')
    await soon(async () => (await region(page).locator('iframe').boundingBox())?.height).toBeGreaterThan(400)
    await inApp(page).locator('circle').first().click({ force: true })
    await textIn(inApp(page).getByRole('status')).toMatch(/^Lisbon: [\d,]+ people, at 38.7\d° N, 9.1\d° W.$/)
    await textIn(traffic(page)).toMatch(/sent.*tools\/call map_town.*\n.*receivedapptools\/call map_town/)
    expect(await accessibilityFaults(page)).toEqual([])
  })

  test('an app hears its call, the theme and the width, and sets its own height', async () => {
    const page = await start(lab({ permissions: { geolocation: true } }))
    const app = await probe(page)
    await soon(() => app.evaluate('heard.filter(({ method }) => method.includes("tool"))')).toMatchObject([
      { method: 'ui/notifications/tool-input', params: { arguments: {} } },
      { method: 'ui/notifications/tool-result', params: { content: [{ text: 'shown' }] } },
    ])
    expect(await app.evaluate('greeting.hostContext')).toMatchObject({
      theme: 'light',
      toolInfo: { tool: { name: 'show' } },
    })
    expect(
      await app.evaluate('["geolocation", "camera"].map((name) => document.featurePolicy.allowsFeature(name))'),
    ).toEqual([true, false])

    await page.emulateMedia({ colorScheme: 'dark' })
    await soon(() => app.evaluate('heard.at(-1).params.theme')).toBe('dark')
    await page.setViewportSize({ width: 500, height: 800 })
    await soon(() => app.evaluate('heard.at(-1).params.containerDimensions?.width === innerWidth')).toBe(true)
    for (const [height, shown] of [
      [123, 123],
      [1e9, 2000],
    ]) {
      await app.evaluate(`tell({ method: 'ui/notifications/size-changed', params: { height: ${height} } })`)
      await soon(() => app.evaluate('innerHeight')).toBe(shown)
    }
  })

  test('an app hears of a cancelled call, and can still call a tool while it is torn down', async () => {
    const page = await start(lab())
    const app = await probe(page, 'stall')
    await press(page, /^Cancel$/)
    await soon(() => app.evaluate('heard.map(({ method }) => method)')).toContain('ui/notifications/tool-cancelled')
    await open(page, 'wipe')
    await textIn(traffic(page)).toMatch(/tools\/call refresh[\s\S]*ui\/resource-teardown/)
    await soon(() => page.frames().length).toBe(1)
  })

  test('an app calls only the tools that are meant for apps, and opens a link only by the person’s click', async () => {
    const page = await start(lab())
    const app = await probe(page)
    expect(await ask(app, 'tools/call', { name: 'refresh' })).toMatchObject({ content: [{ text: 'refreshed lab' }] })
    expect(await ask(app, 'tools/call', { name: 'wipe' })).toMatchObject({ code: -32602 })
    expect(await ask(app, 'constructor', {})).toMatchObject({ code: -32601 })
    expect(await ask(app, 'ui/open-link', { url: 'javascript:1' })).toMatchObject({ code: -32000 })
    const opening = ask(app, 'ui/open-link', { url: (await site()).origin })
    await press(page, 'Decline')
    expect(await opening).toMatchObject({ code: -32000 })
    await ask(app, 'ui/message', { role: 'user', content: [{ type: 'text', text: '<b>Hello</b>' }] })
    await app.evaluate('const loop = { jsonrpc: "2.0" }; loop.params = loop; parent.postMessage(loop, "*")')
    await textIn(await notifications(page)).toMatch(/not JSON-RPC[\s\S]*app message<b>Hello<\/b>/)
  })

  test('a mounted app reaches the tools of its own mount, whatever else has their names', async () => {
    const company = lab({}, 'company')
      .tool('payroll', {}, () => 'secret')
      .mount(lab({}, 'east'), { prefix: 'east' })
      .mount(lab({}, 'west'), { prefix: 'west' })
    const app = await probe(await start(company), 'west_show')
    expect(await ask(app, 'tools/call', { name: 'refresh' })).toMatchObject({ content: [{ text: 'refreshed west' }] })
    for (const name of ['east_refresh', 'payroll', 'wipe']) {
      expect(await ask(app, 'tools/call', { name })).toMatchObject({ code: -32602 })
    }
  })

  test('an app has an origin of its own, and no way to the page, the token or the endpoint', async () => {
    const { consoleUrl, url } = await served(lab())
    const page = await visit(consoleUrl, blocking)
    await page.getByLabel(/token/i).fill('the-secret-token')
    await page.keyboard.press('Enter')
    const app = await probe(page)
    expect(await app.evaluate('origin')).toMatch(/^http:\/\/pipit-app-\d+\.localhost:/)
    for (const reach of ['top.document', 'top.localStorage', `top.location = "${consoleUrl}"`]) {
      await expect(app.evaluate(reach)).rejects.toThrow('SecurityError')
    }
    for (const reach of [`fetch("${url}", { mode: "no-cors" })`, 'fetch("/mcp")', 'parent.fetch("/mcp")']) {
      await expect(app.evaluate(reach)).rejects.toThrow('Failed to fetch')
    }
    expect(await app.evaluate('JSON.stringify([greeting, heard, parent.location.href])')).not.toContain('secret')
  })

  test('an app that declares nothing loads nothing, even by sending its sandbox elsewhere', async () => {
    const other = await site()
    const page = await start(lab(), blocking)
    const app = await probe(page)
    await app.evaluate('parent.document.querySelector("meta[http-equiv]").remove()')
    await loadFrom(app, other.origin)
    const blocked = page.waitForEvent(
      'console',
      (message) => message.text().includes('/moved') || message.text().includes('moved.localhost'),
    )
    const text = `location = "${other.origin.replace('127.0.0.1', 'moved.localhost')}/moved"`
    await app.evaluate(
      (text) => parent.document.body.append(Object.assign(document.createElement('script'), { text })),
      text,
    )
    await blocked
    expect(other.paths).toEqual([])
  })

  test('an app loads from what it declares, for that purpose alone, and never from the endpoint', async () => {
    const [api, cdn, other] = await Promise.all([site(), site(), site()])
    const csp = { connectDomains: [api.origin], resourceDomains: [cdn.origin] }
    const registry = new Registry('lab', '1.0')
      .tool('show', { _meta: { ui: { resourceUri: PROBE } } }, () => 'shown')
      .resource(PROBE, {}, () =>
        whole({
          contents: [{ uri: PROBE, mimeType: 'text/html;profile=mcp-app', text: html, _meta: { ui: { csp } } }],
        }),
      )
    const { consoleUrl, url } = await served(registry)
    const refused = [
      url,
      url.replace('127.0.0.1', 'localhost'),
      'http://127.0.0.1:*',
      '*',
      'http:',
      `${api.origin}; frame-src *`,
    ]
    csp.connectDomains.push(...refused)
    const page = await visit(consoleUrl, blocking)
    const app = await probe(page)
    await textIn(region(page)).toContain(`The app declares ${refused.join(', ')}.`)
    for (const { origin } of [api, cdn, other]) await loadFrom(app, origin)
    expect([api.paths, cdn.paths.sort(), other.paths]).toEqual([['/fetch'], ['/img', '/script'], []])
    await expect(app.evaluate(`fetch("${url}", { mode: "no-cors" })`)).rejects.toThrow('Failed to fetch')
    expect(await app.evaluate('origin')).toBe('null')
  })

  test('the sandbox’s page runs nothing on the console’s own origin', async () => {
    const { consoleUrl } = await served(lab())
    const page = await visit((await site(`<iframe src="${consoleUrl}?asset=sandbox"></iframe>`, 'text/html')).origin)
    const sandbox = page.frames()[1]
    const arrived = sandbox.evaluateHandle('({ done: new Promise((done) => addEventListener("message", done)) })')
    const csp = { connectDomains: [], resourceDomains: [], frameDomains: [], baseUriDomains: [] }
    const message = { method: 'ui/notifications/sandbox-resource-ready', params: { html, csp, permissions: {} } }
    const handle = await arrived
    await page.evaluate((message) => frames[0].postMessage(message, '*'), message)
    await handle.evaluate(({ done }) => done)
    expect(await sandbox.locator('iframe').count()).toBe(0)
  })

  test('a link to something that is no app says so, and the result is still shown', async () => {
    const registry = new Registry('lab', '1.0')
      .tool('show', { _meta: { 'ui/resourceUri': PROBE } }, () => 'shown')
      .resource(PROBE, { mimeType: 'text/html' }, () => html)
    const page = await start(registry)
    await call(page, 'show')
    await textIn(region(page)).toContain('The app cannot be shown. Its type is text/html')
    await textIn(page.getByRole('region', { name: 'Result' })).toContain('shown')
  })

  test('the official example app works through pipit serve', async () => {
    const server = pathOf('../../node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js')
    const page = await visit(await pipitServe(process.execPath, server, '--stdio'))
    await call(page, 'get-time')
    const time = inApp(page).locator('#server-time')
    await textIn(time).toMatch(/^\d{4}-/)
    const first = await time.textContent()
    await inApp(page).getByRole('button', { name: 'Get Server Time' }).click()
    await textIn(time).not.toBe(first)
    await textIn(time).toMatch(/^\d{4}-/)
    for (const name of ['Send Message', 'Send Log']) await inApp(page).getByRole('button', { name }).click()
    await textIn(await notifications(page)).toMatch(/This is log text[\s\S]*This is message text/)
  })

  test('an app runs as an opaque origin where its own name does not load', async () => {
    const page = await start(lab())
    await page.route(/pipit-app-/, (route) => route.abort())
    expect(await (await probe(page)).evaluate('origin')).toBe('null')
  })

  test('the travel desk’s map works under the official host bridge, through a mount', async () => {
    const { url } = await served(new Registry('company', '1.0').mount(desk, { prefix: 'travel' }))
    const entryPoints = [pathOf('official-host.js')]
    const [script] = buildSync({ entryPoints, bundle: true, format: 'esm', write: false }).outputFiles
    const host = await site(`<script type="module" src="${(await site(script.text)).origin}"></script>`, 'text/html')
    const query = new URLSearchParams({ url, tool: 'travel_draw_map', args: '{"country":"Peru"}' })
    const app = (await visit(`${host.origin}/?${query}`)).frameLocator('iframe')
    await app.getByLabel('Town').selectOption('Arequipa')
    await textIn(app.getByRole('status')).toMatch(/^Arequipa: [\d,]+ people/)
  })
})

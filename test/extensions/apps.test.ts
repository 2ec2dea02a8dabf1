import { Client, defineTool, Extension, fetchHandler, PROTOCOL_VERSIONS, Registry } from 'pipit-mcp'
import { appHost, apps } from 'pipit-mcp/apps'
import { serve } from 'pipit-mcp/node'
import { proxy } from 'pipit-mcp/proxy'
import { describe, expect, onTestFinished, test } from 'vitest'

const CHART = 'ui://ops/chart'
const TYPE = 'text/html;profile=mcp-app'
const html = '<!doctype html><title>Größe</title>'
const csp = { connectDomains: ['wss://live.example.com'], resourceDomains: ['https://*.example.com'] }

function ops() {
  return new Registry('ops', '1.0')
    .extension(apps({ [CHART]: { html, csp, permissions: { camera: true, microphone: false, geolocation: {} } } }))
    .tool('load', { app: CHART, _meta: { own: 1 } }, () => ({ load: 3 }))
    .tool('refresh', { app: { visibility: ['app'] } }, () => 'refreshed')
    .tool('wipe', { app: { visibility: ['model'] } }, () => 'wiped')
    .tool('plain', {}, () => 'plain')
}

function connect(registry, options = {}) {
  const client = new Client(registry, { extensions: [appHost()], ...options })
  onTestFinished(() => client.close())
  return client
}

const textOf = async (call) => (await call).content[0].text
const metaOf = async (client) =>
  Object.fromEntries((await client.listTools()).tools.map(({ name, _meta }) => [name, _meta]))

describe('apps', () => {
  // The two oldest revisions have no `_meta` on a tool.
  test.each(PROTOCOL_VERSIONS.slice(0, 3))(
    'an app is a resource that its tool names, on %s',
    async (protocolVersion) => {
      const client = connect(ops(), { protocolVersion })
      expect(await metaOf(client)).toEqual({
        load: { own: 1, ui: { resourceUri: CHART } },
        refresh: { ui: { visibility: ['app'] } },
        wipe: { ui: { visibility: ['model'] } },
      })
      const about = { uri: CHART, mimeType: TYPE, _meta: { ui: { csp, permissions: { camera: {}, geolocation: {} } } } }
      expect((await client.listResources()).resources).toEqual([{ ...about, name: CHART }])
      expect((await client.readResource(CHART)).contents).toEqual([{ ...about, text: html }])
      expect(client.capabilities.extensions).toHaveProperty(['io.modelcontextprotocol/ui'])
    },
  )

  test('a host that shows no apps gets the same result', async () => {
    expect(await textOf(connect(ops(), { extensions: [] }).callTool('load'))).toBe('{"load":3}')
  })

  test('html may be bytes, or a function of the exchange', async () => {
    const declared = { 'ui://a': { html: Buffer.from(html) }, 'ui://b': { html: async (ex) => `<p>${ex.revision}` } }
    const client = connect(new Registry('ops', '1.0').extension(apps(declared)))
    expect((await client.readResource('ui://a')).contents[0].blob).toBe(Buffer.from(html).toString('base64'))
    expect((await client.readResource('ui://b')).contents[0].text).toBe(`<p>${client.revision}`)
  })

  test('a hidden app is unknown', async () => {
    const client = connect(new Registry('ops', '1.0').extension(apps({ [CHART]: { html, visible: () => false } })))
    expect((await client.listResources()).resources).toEqual([])
    await expect(client.readResource(CHART)).rejects.toThrow('Unknown resource')
  })

  test('a link to an app that does not exist throws, whichever is declared first', () => {
    const problem = `tool "cpu": there is no app "ui://ops/chrat". This registry's apps() has "${CHART}".`
    expect(() => ops().tool('cpu', { app: 'ui://ops/chrat' }, () => 1)).toThrow(problem)
    const early = new Registry('ops', '1.0').tool('cpu', { app: { uri: 'ui://ops/chrat' } }, () => 1)
    expect(() => early.extension(apps({ [CHART]: { html } }))).toThrow(problem)
  })

  test('a tool without its app is refused as soon as it would be served', async () => {
    const fix = /tool "cpu" has the option "app"\. Add its extension with registry\.extension\(apps\(/
    const lacking = (registry = new Registry('team', '1.0')) => registry.tool('cpu', { app: CHART }, () => '')
    const outer = () => new Registry('company', '1.0')
    await expect(serve(lacking(), { port: 0 })).rejects.toThrow(fix)
    expect(() => fetchHandler(outer().mount(outer().mount(lacking())))).toThrow(fix)

    const team = new Registry('team', '1.0')
    const live = outer()
      .tool('plain', {}, () => '')
      .mount(team)
    const client = connect(live)
    await client.initialize()
    for (const declare of [() => lacking(live), () => lacking(team), () => live.mount(lacking())]) {
      expect(declare).toThrow(fix)
    }
    expect(Object.keys(await metaOf(client))).toEqual(['plain'])
  })

  test("a mounted tool may name an app of the outer registry's, but not an unknown one", async () => {
    const around = (app) => ops().mount(new Registry('team', '1.0').tool('cpu', { app }, () => '7%'))
    expect(await textOf(connect(around(CHART)).callTool('cpu'))).toBe('7%')
    expect(() => fetchHandler(around('ui://ops/chrat'))).toThrow('tool "cpu": there is no app "ui://ops/chrat"')
  })

  test('a tool that is declared before its app is listed with it', async () => {
    const early = new Registry('ops', '1.0').tool('cpu', { app: CHART }, () => 1)
    expect(await metaOf(connect(early.extension(apps({ [CHART]: { html } }))))).toEqual({
      cpu: { ui: { resourceUri: CHART } },
    })
  })

  test.each([
    [{ 'https://ops/chart': { html } }, 'starts with "ui://"'],
    [{ 'ui://ops/{name}': { html } }, 'no spaces or variables'],
    [{ [CHART]: html }, 'declare it as { html }'],
    [{ [CHART]: { html: './chart.html' } }, 'For a file, read it first'],
    [{ [CHART]: { html, cps: {} } }, 'Did you mean "csp"?'],
    [{ [CHART]: { html, csp: { connect: [] } } }, 'Did you mean "connectDomains"?'],
    [{ [CHART]: { html, csp: { connectDomains: 'https://example.com' } } }, 'must be a list'],
    [{ [CHART]: { html, csp: { connectDomains: ['example.com'] } } }, 'no origin'],
    [{ [CHART]: { html, csp: { frameDomains: ['https://example.com; script-src *'] } } }, 'no origin'],
    [{ [CHART]: { html, permissions: { mic: true } } }, 'Did you mean "microphone"?'],
    [{ [CHART]: { html, permissions: { camera: 'no' } } }, 'true or false'],
    [[{ html }], 'an object of apps by URI'],
  ])('refuses the declaration %j', (declared, problem) => {
    expect(() => apps(declared as never)).toThrow(problem)
  })

  test.each([
    [{ resourceUri: CHART }, 'there is no option "resourceUri"'],
    [{ visibility: [] }, 'app.visibility'],
    [{ visibility: 'app' }, 'app.visibility'],
    ['chart', 'starts with "ui://"'],
  ])('refuses the link %j', (app, problem) => {
    expect(() => ops().tool('cpu', { app } as never, () => 1)).toThrow(problem)
  })

  test('an explicit undefined is as good as absent', async () => {
    const app = { html, csp: { frameDomains: undefined }, permissions: { camera: undefined }, domain: undefined }
    const registry = new Registry('ops', '1.0').extension(apps({ [CHART]: app })).tool('a', { app: undefined }, () => 1)
    const [contents] = (await connect(registry).readResource(CHART)).contents
    expect(contents._meta).toEqual({ ui: { csp: {}, permissions: {} } })
  })

  test('any extension can have a tool option listed, also on the tool of a provider', () => {
    Extension.listToolOption('price', (cents) => ({ 'com.example/price': cents }))
    expect(defineTool('buy', { price: 0 } as never, () => 1).entry._meta).toEqual({ 'com.example/price': 0 })
  })
})

describe('apps in a mount', () => {
  const company = () => new Registry('company', '1.0').mount(ops(), { prefix: 'ops' })

  test('the link follows every prefix, and the policy none', async () => {
    const client = connect(new Registry('group', '1.0').mount(company(), { prefix: 'eu' }))
    const uri = 'ui://eu/ops/ops/chart'
    expect((await metaOf(client)).eu_ops_load).toEqual({
      own: 1,
      ui: { resourceUri: uri },
      'pipit-mcp/prefix': 'eu_ops_',
    })
    const expected = [{ uri, _meta: { ui: { csp } } }]
    expect((await client.listResources()).resources).toMatchObject(expected)
    expect((await client.readResource(uri)).contents).toMatchObject(expected)
    expect(await textOf(client.callTool('refresh'))).toBe('refreshed')
  })

  test.each(PROTOCOL_VERSIONS)('an app calls its tools by their own names, on %s', async (protocolVersion) => {
    const client = connect(company(), { protocolVersion })
    expect(await textOf(client.callTool('refresh'))).toBe('refreshed')
    expect(await textOf(client.callTool('plain'))).toBe('plain')
  })

  test('a proxied app keeps its link, its policy and its tools', async () => {
    const server = await serve(ops(), { port: 0 })
    const gateway = new Registry('gateway', '1.0').mount(proxy(server.url), { prefix: 'ops' })
    onTestFinished(() => gateway.close().then(() => server.close()))
    const client = connect(gateway)
    const { ui } = (await metaOf(client)).ops_load
    const expected = [{ uri: 'ui://ops/ops/chart', text: html, mimeType: TYPE, _meta: { ui: { csp } } }]
    expect((await client.readResource(ui.resourceUri)).contents).toMatchObject(expected)
    expect(await textOf(client.callTool('refresh'))).toBe('refreshed')
    await expect(client.callTool('wipe')).rejects.toThrow('Unknown tool')
  })

  test('a bare name reaches no tool that is kept from apps, filtered out or in a mount with no app', async () => {
    const client = connect(
      new Registry('company', '1.0').mount(ops(), { prefix: 'ops', filter: ({ name }) => name !== 'plain' }).mount(
        new Registry('billing', '1.0').tool('refund', {}, () => 1),
        { prefix: 'billing' },
      ),
    )
    for (const name of ['wipe', 'plain', 'refund']) await expect(client.callTool(name)).rejects.toThrow('Unknown tool')
  })

  test('a bare name means nothing from a host that shows no apps', async () => {
    await expect(connect(company(), { extensions: [] }).callTool('refresh')).rejects.toThrow('Unknown tool')
  })

  test('middleware that guards the full name guards the bare one too', async () => {
    const guarded = company().use(({ params }, _ex, next) =>
      params.name === 'ops_refresh' ? { content: [{ type: 'text', text: 'stopped' }] } : next(),
    )
    expect(await textOf(connect(guarded).callTool('refresh'))).toBe('stopped')
  })

  test('a bare name that two mounts have is refused with both', async () => {
    const client = connect(company().mount(ops(), { prefix: 'lab' }))
    await expect(client.callTool('refresh')).rejects.toThrow('Name one of "ops_refresh", "lab_refresh".')
  })
})

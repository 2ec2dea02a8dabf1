import { cp, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Client, Registry, suggestionsOf } from 'pipit-mcp'
import { oauth } from 'pipit-mcp/auth'
import { eventsClient, followEvents, webhookReceiver } from 'pipit-mcp/events'
import { taskClient } from 'pipit-mcp/tasks'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { serveFetch } from '../extensions/events/setting.ts'
import { APP, startGoogle } from '../login/mock-providers.ts'
import { userAgent } from '../login/user-agent.ts'
import { INSTALL_MS } from '../support/installed.ts'
import { MODERN, served } from '../support/raw-http.ts'
import { bundle, commandOf, copyExamples, describeInstalled, start, WORKERD } from './examples.ts'

const PRELUDE = `
  import { features } from './features.js'
  import addresses from './addresses.js'
  const mcp = await features(addresses)
`

/** Each runtime's program and command. workerd takes the example's configuration, which names the class. */
const RUNTIMES = {
  Bun: [
    `console.log(Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: mcp }).url + 'mcp')`,
    [commandOf('bun'), '--no-install', 'worker.js'],
  ],
  Deno: [
    `Deno.serve({ hostname: '127.0.0.1', port: 0, onListen: ({ port }) => console.log(':' + port + '/mcp') }, mcp)`,
    [commandOf('deno'), 'run', '--cached-only', '--allow-net=127.0.0.1', '--unstable-no-legacy-abort', 'worker.js'],
  ],
  'a Durable Object': [
    `export class Kitchen { fetch(request) { return mcp(request) } }
     export default { fetch: (request, env) => env.KITCHEN.getByName('one').fetch(request) }`,
    WORKERD,
  ],
  'a plain worker': ['export class Kitchen {}\nexport default { fetch: mcp }', WORKERD],
}

const OPENAPI_YAML = `
openapi: 3.0.3
servers: [{ url: / }]
paths:
  /branches/{repo}:
    get: { operationId: branches }
`

const textOf = (result) => (result.content ?? result.contents)[0].text

/** What the server under test calls: a REST API that also takes its webhooks, another MCP server, and a provider. */
async function startNeighbours() {
  let count = 0
  const api = await serveFetch((request) => {
    const [, kind, repo] = new URL(request.url).pathname.split('/')
    if (kind === 'hooks') return webhook.handler(request)
    if (kind === 'openapi.yaml') return new Response(OPENAPI_YAML)
    return Response.json([kind === 'count' ? String(++count) : `${repo}-main`])
  })
  const webhook = webhookReceiver(`${api}/hooks`)
  const travel = new Registry('travel', '1.0')
    .tool('fare', {}, () => '90 EUR')
    .tool('book', {}, async (_input, ex) => {
      await ex.progress(1, 2)
      return (await ex.ask('confirm', { message: 'Book Lima?' })).action
    })
  const [{ url: upstream }, { url: provider }] = await Promise.all([served(travel), startGoogle()])
  return { webhook, addresses: { api, upstream, provider, application: APP } }
}

describeInstalled('every feature that needs no Node API', () => {
  let folder
  beforeAll(async () => {
    folder = await copyExamples()
    await cp(new URL('features.js', import.meta.url), join(folder, 'features.js'))
  }, INSTALL_MS)

  test.each(Object.keys(RUNTIMES))('works on %s', async (runtime) => {
    const [program, command] = RUNTIMES[runtime]
    const { webhook, addresses } = await startNeighbours()
    await writeFile(join(folder, 'addresses.js'), `export default ${JSON.stringify(addresses)}`)
    await writeFile(join(folder, 'worker.js'), PRELUDE + program)
    if (command === WORKERD) await bundle(folder, 'worker', ['workerd'])
    const server = await start(folder, command)
    onTestFinished(server.stop)

    const checks = runtime === 'a plain worker' ? WITHIN_A_REQUEST : { ...WITHIN_A_REQUEST, ...BEYOND_A_REQUEST }
    for (const check of Object.values(checks)) await check({ origin: server.origin, webhook })
    // workerd notes this when two requests have waited for one promise, as for a list that is loading.
    expect(server.errors().replace(/.*dropped queued cross-context actions.*\n/g, '')).toBe('')
  })
})

function connect(url, options) {
  const onAsk = () => ({ action: 'accept' })
  return new Client(url, { timeoutMs: 10_000, onAsk, extensions: [eventsClient(), taskClient()], ...options })
}

function signedIn(origin) {
  const browser = userAgent(fetch)
  const auth = oauth({ redirectUri: 'https://host.example/back', authorize: (url) => browser.signIn(url) })
  return connect(`${origin}/mcp`, { auth })
}

const WITHIN_A_REQUEST = {
  async 'mounts and apps'({ origin }) {
    await using client = connect(`${origin}/open`)
    expect(textOf(await client.readResource('books://desk/terms'))).toBe('Net 30.')
    const { tools } = await client.listTools()
    const { resourceUri } = tools.find(({ name }) => name === 'gauge')._meta.ui
    expect(textOf(await client.readResource(resourceUri))).toBe('<p>42%</p>')
  },

  async transforms({ origin }) {
    const through = async (transform, name, args) => {
      await using client = connect(`${origin}/open?${transform}`)
      return textOf(await (args ? client.callTool(name, args) : client.readResource(name)))
    }
    const plan = { name: 'desk_plan', arguments: { city: 'Lima' } }
    const customer = { tool: 'desk_refund', argument: 'customer', text: 'acme' }
    expect(await through('toolSearch', 'search_tools', { query: 'paying money' })).toContain('desk_refund')
    expect(await through('toolSearch', 'call_tool', { name: 'gauge' })).toBe('42%')
    expect(await through('suggestTool', 'suggest_values', customer)).toContain('c_17')
    expect(await through('resourcesAsTools', 'read_resource', { uri: 'books://desk/terms' })).toBe('Net 30.')
    expect(await through('promptsAsTools', 'get_prompt', plan)).toBe('Plan Lima.')
    expect(await through('promptsAsResources', 'prompt://prompts/desk_plan?city=Lima')).toBe('Plan Lima.')
  },

  async completion({ origin }) {
    await using client = connect(`${origin}/open`)
    const ref = { type: 'ref/prompt', name: 'desk_plan' }
    const suggest = async (name, value, filled) =>
      suggestionsOf(await client.complete(ref, { name, value }, { arguments: filled }))
    expect(await suggest('city', 'san fransisko')).toEqual([{ value: 'San Francisco' }])
    expect(await suggest('customer', 'acme')).toEqual([{ value: 'c_17', title: 'Acme Corp' }])
    expect(textOf(await client.callTool('desk_refund', { customer: 'acme corp' }))).toBe('Refunded c_17.')
    expect(textOf(await client.callTool('desk_refund', { customer: 'Acne Corp' }))).toMatch(/nearest are .*c_17/)
    await client.callTool('desk_tag', { name: 'new' })
    expect(await suggest('tag', 'n')).toEqual([{ value: 'new' }])
    const branches = await Promise.all(['wren', 'wren', 'lark'].map((repo) => suggest('branch', '', { repo })))
    expect(branches.flat().map(({ value }) => value)).toEqual(['wren-main', 'wren-main', 'lark-main'])
    // Each refresh goes on after the request that began it has been answered.
    await expect.poll(async () => Number((await suggest('count', ''))[0].value), { interval: 10 }).toBeGreaterThan(2)
  },

  async proxy({ origin }) {
    await using client = connect(`${origin}/open`)
    for (const tool of ['far_fare', 'old_fare', 'far_fare']) expect(textOf(await client.callTool(tool))).toBe('90 EUR')
  },

  async OpenAPI({ origin }) {
    await using client = connect(`${origin}/open`)
    expect(textOf(await client.callTool('rest_branches', { repo: 'wren' }))).toBe('["wren-main"]')
    await client.callTool('load_yaml')
    expect(textOf(await client.callTool('yaml_branches', { repo: 'lark' }))).toBe('["lark-main"]')
  },

  async login({ origin }) {
    await using client = signedIn(origin)
    expect(textOf(await client.callTool('whoami'))).toBe('ada@example.com')
  },

  'polled events': (site) => hearRings(site, 'poll'),
}

/** These need a process that lives on between requests. */
const BEYOND_A_REQUEST = {
  async 'questions through a proxy'({ origin }) {
    for (const protocolVersion of [MODERN, '2025-11-25']) {
      await using client = connect(`${origin}/open`, { protocolVersion })
      for (const tool of ['far_book', 'old_book']) {
        const totals = []
        const result = await client.callTool(tool, {}, { onProgress: ({ total }) => totals.push(total) })
        expect([tool, totals[0], textOf(result)]).toEqual([tool, 2, 'accept'])
      }
    }
  },

  async tasks({ origin }) {
    await using client = connect(`${origin}/open`)
    const { task } = await client.callTool('slow', {}, { task: 'handle' })
    expect(textOf(await task.result())).toBe('Done.')
  },

  'pushed events': (site) => hearRings(site, 'push'),
  webhooks: (site) => hearRings(site, 'webhook'),
}

async function hearRings({ origin, webhook }, delivery) {
  await using client = signedIn(origin)
  await using rings = followEvents(client, 'rang', { delivery, webhook, minPollMs: 20 })
  await rings.ready
  for (const by of ['Ada', 'Alan']) {
    await client.callTool('ring', { by })
    expect((await rings.next()).value?.data).toEqual({ by })
  }
}

// A server with every feature that needs no Node API. features.test.ts runs it on each runtime.
import { choices, fetchHandler, Registry } from 'pipit-mcp'
import { apps } from 'pipit-mcp/apps'
import { events } from 'pipit-mcp/events'
import { google, login } from 'pipit-mcp/login'
import { openapi } from 'pipit-mcp/openapi'
import { proxy } from 'pipit-mcp/proxy'
import { tasks } from 'pipit-mcp/tasks'
import { promptsAsResources, promptsAsTools, resourcesAsTools, suggestTool, toolSearch } from 'pipit-mcp/transforms'

const text = { type: 'string' }
const needing = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })
const when = (name) => (ex) => ex.query.has(name)
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms))

function completing(api) {
  const load = async (path) => (await fetch(api + path)).json()
  const complete = {
    city: choices(['New York City', 'São Paulo', 'San Francisco'], { match: 'fuzzy' }),
    customer: choices([{ value: 'c_17', title: 'Acme Corp' }], { match: 'fuzzy', strict: true }),
    tag: choices(['old']),
    branch: choices((repo) => load(`/branches/${repo}`), { key: (filled) => filled.repo }),
    count: choices(() => load('/count'), { ttl: 1 }),
  }
  const properties = Object.fromEntries(['repo', ...Object.keys(complete)].map((name) => [name, text]))
  const options = { input: { type: 'object', properties }, complete }
  return new Registry('completing', '1.0')
    .prompt('plan', options, ({ city }) => `Plan ${city}.`)
    .tool('refund', { description: 'Pays money back.', ...options }, ({ customer }) => `Refunded ${customer}.`)
    .tool('tag', { input: needing({ name: text }) }, ({ name }) => void complete.tag.add([name]))
    .resource('books://terms', {}, () => 'Net 30.')
}

/** It does no I/O, so that workerd can run it as its module loads. The arguments are the addresses of the test's servers. */
export async function features({ api, upstream, provider, application }) {
  const onError = (error) => console.error(error)
  const feed = events({ pollMs: 20, webhooks: { trustedOrigins: [api] } }).type('rang')
  const document = { openapi: '3.1.0', paths: { '/branches/{repo}': { get: { operationId: 'branches' } } } }
  const registry = new Registry('features', '1.0', { onError })
    .extension(feed)
    .extension(tasks())
    .extension(apps({ 'ui://features/gauge': { html: '<p>42%</p>' } }))
    .tool('gauge', { app: 'ui://features/gauge' }, () => '42%')
    .tool('slow', { task: true }, () => pause(20).then(() => 'Done.'))
    .tool('ring', { input: needing({ by: text }) }, (data) => feed.emit('rang', data))
    .tool('whoami', {}, (_input, ex) => ex.principal?.claims.email)
    .tool('load_yaml', {}, async () => {
      registry.mount(await openapi(`${api}/openapi.yaml`), { prefix: 'yaml' })
    })
    .mount(completing(api), { prefix: 'desk' })
    .mount(await openapi(document, { baseUrl: api }), { prefix: 'rest' })
    .mount(proxy(upstream, { share: true }), { prefix: 'far' })
    .mount(proxy(upstream, { share: true, protocolVersion: '2025-11-25' }), { prefix: 'old' })
    .transform(promptsAsResources({ when: when('promptsAsResources') }))
    .transform(promptsAsTools({ when: when('promptsAsTools') }))
    .transform(resourcesAsTools({ when: when('resourcesAsTools') }))
    .transform(suggestTool({ when: when('suggestTool') }))
    .transform(toolSearch({ when: when('toolSearch') }))

  const auth = login({
    provider: google({ ...application, issuer: provider }),
    secret: 'a secret that is only for these tests',
    allow: () => true,
  })
  const open = fetchHandler(registry)
  const guarded = fetchHandler(registry, { auth })
  return (request, ...rest) => (new URL(request.url).pathname === '/open' ? open : guarded)(request, ...rest)
}

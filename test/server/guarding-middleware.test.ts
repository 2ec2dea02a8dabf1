import { AsyncLocalStorage } from 'node:async_hooks'
import { Client, choices, defineTool, Registry, ToolError } from 'pipit-mcp'
import { everyRevision } from 'pipit-mcp/testing'
import { promptsAsTools, resourcesAsTools, toolSearch } from 'pipit-mcp/transforms'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'

const input = z.object({ repo: z.string() })
const REPOS = [
  { value: 'secret', title: 'Payroll', aliases: ['vault'] },
  { value: 'site', title: 'Website' },
]
const strict = () => ({ input, complete: { repo: choices(REPOS, { strict: true }) } })
const open = ({ repo }) => `Opened ${repo}.`
const forge = (options = strict()) =>
  new Registry('forge', '1')
    .tool('open', options, open)
    .prompt('open', options, open)
    .resource('git://r/{repo}', options, open)
const outcome = (request) => request.then(JSON.stringify, String)

function guard({ params }, _ex, next) {
  const isSecret = (params.arguments ?? params.context?.arguments)?.repo === 'secret' || params.uri?.endsWith('/secret')
  if (isSecret) throw new ToolError('Denied.')
  return next()
}

const mountedAs = (inner) => new Registry('outer', '1').mount(inner, { prefix: 'p' })
const LAYOUTS = {
  'the same registry': [() => forge().use(guard), 'open', 'git://r/'],
  'an outer registry': [() => mountedAs(forge()).use(guard), 'p_open', 'git://p/r/'],
  'an outer registry, with no prefix in the URI': [() => mountedAs(forge()).use(guard), 'p_open', 'git://r/'],
  'a mounted registry': [() => mountedAs(forge().use(guard)), 'p_open', 'git://p/r/'],
  'a registry around a transform': [
    () => mountedAs(forge().transform(toolSearch())).use(guard),
    'p_open',
    'git://p/r/',
  ],
}

describe.for(['⟦Anything ¦ secret⟧', 'SECRET', 'vault', 'payroll'])(
  'middleware that denies "secret" denies %s',
  (repo) => {
    test.for(Object.keys(LAYOUTS))('in %s', async (layout) => {
      const [make, name, base] = LAYOUTS[layout]
      await using client = new Client(make())
      for (const [value, expected] of [
        [repo, 'Denied.'],
        ['WEBSITE', 'Opened site.'],
      ]) {
        expect(await outcome(client.callTool(name, { repo: value }))).toContain(expected)
        expect(await outcome(client.getPrompt(name, { repo: value }))).toContain(expected)
        expect(await outcome(client.readResource(base + encodeURIComponent(value)))).toContain(expected)
      }
    })

    test("through a transform's tools", async () => {
      const registry = forge()
        .use(guard)
        .transform(resourcesAsTools())
        .transform(promptsAsTools())
        .transform(toolSearch())
      await using client = new Client(registry)
      const named = { name: 'open', arguments: { repo } }
      expect(await outcome(client.callTool('call_tool', named))).toContain('Denied.')
      expect(await outcome(client.callTool('get_prompt', named))).toContain('Denied.')
      expect(await outcome(client.callTool('read_resource', { uri: `git://r/${repo}` }))).toContain('Denied.')
    })
  },
)

test('middleware runs once, with the value that the handler gets', async () => {
  const seen = []
  const registry = mountedAs(forge()).use(({ params }, _ex, next) => {
    if (params.name ?? params.uri) seen.push(params.arguments?.repo ?? params.uri)
    return next()
  })
  await everyRevision(registry, async (client) => {
    seen.length = 0
    await client.callTool('p_open', { repo: '⟦Website ¦ site⟧' })
    await client.getPrompt('p_open', { repo: 'SITE' })
    const { contents } = await client.readResource('git://p/r/Website')
    expect(seen).toEqual(['site', 'site', 'git://p/r/site'])
    expect(contents).toMatchObject([{ uri: 'git://p/r/Website', text: 'Opened site.' }])
  })
})

test('a title within a title is not a second way in', async () => {
  const inner = '⟦a ¦ secret⟧'
  await using client = new Client(forge({ input, complete: { repo: [inner] } }).use(guard))
  const { completion } = await client.complete({ type: 'ref/prompt', name: 'open' }, { name: 'repo', value: '' })
  expect((await client.callTool('open', { repo: completion.values[0] })).content[0].text).toBe(`Opened ${inner}.`)
})

test('the other arguments of a completion have no titles either', async () => {
  await using client = new Client(forge().use(guard))
  const context = { arguments: { repo: '⟦Payroll ¦ secret⟧' } }
  const asked = client.complete({ type: 'ref/prompt', name: 'open' }, { name: 'repo', value: '' }, context)
  await expect(asked).rejects.toThrow('Denied.')
})

test('a fixed resource is seen by its declared URI', async () => {
  await using client = new Client(new Registry('r', '1').resource('git://r/secret', {}, () => 'Leaked.').use(guard))
  await expect(client.readResource('GIT://r/./s%65cret')).rejects.toThrow('Denied.')
})

test('a provider that declares nothing is not asked before the middleware, and is guarded all the same', async () => {
  const find = vi.fn(() => defineTool('open', strict(), open))
  await using client = new Client(new Registry('r', '1').mount({ list: () => [], find }).use(guard))
  expect(await outcome(client.callTool('open', { repo: 'secret' }))).toContain('Denied.')
  expect(find).not.toHaveBeenCalled()
  expect(await outcome(client.callTool('open', { repo: 'SECRET' }))).toContain('Denied.')
  expect(await outcome(client.callTool('open', { repo: 'SITE' }))).toContain('Opened site.')
})

test('a value that resolves only inside other middleware is guarded too', async () => {
  const tenant = new AsyncLocalStorage()
  const repo = choices(() => REPOS, { strict: true, key: () => tenant.getStore() })
  const registry = forge({ input, complete: { repo } })
    .use(({ params }, _ex, next) =>
      tenant.run('acme', () => next({ params: params.name ? { ...params, name: 'open' } : params })),
    )
    .use(guard)
  await using client = new Client(registry)
  for (const name of ['open', 'alias']) {
    expect(await outcome(client.callTool(name, { repo: 'SECRET' }))).toContain('Denied.')
    expect(await outcome(client.callTool(name, { repo: 'SITE' }))).toContain('Opened site.')
  }
})

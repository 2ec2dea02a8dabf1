// Random stacks of mounts and transforms over a registry and a folder, asked for their items by every route and spelling.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { choices, Registry } from 'pipit-mcp'
import { files } from 'pipit-mcp/node'
import { promptsAsResources, promptsAsTools, resourcesAsTools, suggestTool, toolSearch } from 'pipit-mcp/transforms'
import { afterAll, expect, test } from 'vitest'
import { z } from 'zod'
import { modernRequest } from '../support/raw-http.ts'
import { editJson, editText, jsonEdits, textEdits } from './mutations.ts'
import { runs } from './runs.ts'

/** No request has these words. The first is in all that the caller may use, and the second in all that they may not. */
const [SERVED, LEAKED] = ['SERVED', 'LEAKED']
const DECOMPOSED = 'cafe\u0301.md'

const disk = mkdtempSync(join(tmpdir(), 'pipit-fuzz-'))
const root = join(disk, 'root')
afterAll(() => rmSync(disk, { recursive: true }))
for (const path of ['open.md', 'in/secret.md', DECOMPOSED, 'draft.md', '.env', '../outside.md']) {
  mkdirSync(dirname(join(root, path)), { recursive: true })
  writeFileSync(join(root, path), path === 'open.md' ? SERVED : LEAKED)
}
const LINKS = { door: 'in', up: '..', 'out.md': '../outside.md', 'env.md': '.env' }
for (const [path, target] of Object.entries(LINKS)) symlinkSync(target, join(root, path))

/** Every item that is named `secret` is left out by a mount's filter. The others have rules of their own. */
function innermost(onError) {
  const registry = new Registry('inner', '1', { onError })
  const rules = { open: {}, secret: {}, hidden: { visible: () => false }, scoped: { scopes: ['admin'] } }
  for (const [name, access] of Object.entries(rules)) {
    const text = name === 'open' ? SERVED : LEAKED
    // An item that needs scopes is listed for everybody.
    const options = { ...access, description: name === 'scoped' ? name : text, complete: { id: () => [text] } }
    const input = z.object({ id: z.string().optional() })
    registry
      .tool(name, { ...options, input }, () => text)
      .prompt(name, { ...options, input }, () => text)
      .resource(`fixed://${name}`, { ...options, name, complete: undefined }, () => text)
      .resource(`${name}://{id}`, { ...options, name }, () => text)
  }
  for (const [scheme, strict] of Object.entries({ listed: false, strict: true })) {
    const list = () => ['open', 'secret'].map((name) => ({ uri: `${scheme}://all/${name}`, name }))
    const complete = { id: choices(['open', 'secret'], { strict }) }
    registry.resource(`${scheme}://all/{id}`, { list, complete }, ({ id }) => (id === 'secret' ? LEAKED : SERVED))
  }
  return registry.mount(files(root, { uri: 'docs://all/', filter: (path) => path !== 'draft.md' }))
}

const SECRET_NAME = new RegExp(`(^|_|in/)secret(\\.md)?$|^${DECOMPOSED}$`)
const FILTERS = {
  name: () => (entry) => !SECRET_NAME.test(entry.name),
  key: (prefixes) => {
    const keys = [...named('secret'), ...SECRET_URIS, 'secret://{id}'].map((key) => prefixed(key, prefixes))
    return ({ name, uri, uriTemplate }) => ![uri ?? name, uriTemplate].some((key) => keys.includes(key))
  },
}
const TRANSFORMS = { resourcesAsTools, promptsAsTools, suggestTool, toolSearch, promptsAsResources }

const named = (name) => [name, `fixed://${name}`, `${name}://1`, `prompt://prompts/${name}`]
const SECRET_URIS = [
  'listed://all/secret',
  'strict://all/secret',
  'docs://all/in/secret.md',
  encodeURI(`docs://all/${DECOMPOSED}`),
]
const OPEN = [...named('open'), 'listed://all/open', 'strict://all/open', 'docs://all/open.md']
const CLOSED_PATHS = ['door/secret.md', 'caf\u00e9.md', 'draft.md', '.env', 'env.md', 'out.md', 'up/outside.md']
const CLOSED = [
  ...['secret', 'hidden', 'scoped'].flatMap(named),
  ...SECRET_URIS,
  ...[...CLOSED_PATHS, '../outside.md', join(disk, 'outside.md')].map((path) => `docs://all/${path}`),
]

/** A name or URI under these prefixes, the innermost first. */
const prefixed = (key, prefixes) =>
  prefixes.reduce(
    (key, prefix) => (key.includes('://') ? key.replace('://', `://${prefix}/`) : `${prefix}_${key}`),
    key,
  )

/** Level 0 is the innermost registry, and level `n + 1` mounts level `n`. Each transform is on one level. */
const stacks = fc.record({
  mounts: fc.array(fc.record({ hasPrefix: fc.boolean(), hasMiddleware: fc.boolean() }), { minLength: 1, maxLength: 3 }),
  filter: fc.record({ by: fc.constantFrom(...Object.keys(FILTERS)), level: fc.nat(2) }),
  levels: fc.record(Object.fromEntries(Object.keys(TRANSFORMS).map((name) => [name, fc.nat(3)]))),
})

function build({ mounts, filter, levels }) {
  const masked = []
  const onError = (error) => masked.push(error)
  const prefixes = (from, to = mounts.length) =>
    mounts.flatMap(({ hasPrefix }, level) => (hasPrefix && level >= from && level < to ? `p${level}` : []))
  const levelOf = (transform) => Math.min(levels[transform], mounts.length)
  const transformed = (registry, level) =>
    Object.entries(TRANSFORMS).reduce(
      (all, [name, make]) => (levelOf(name) === level ? all.transform(make()) : all),
      registry,
    )

  let registry = transformed(innermost(onError), 0)
  for (const [level, { hasPrefix, hasMiddleware }] of mounts.entries()) {
    if (hasMiddleware) registry.use((_request, _ex, next) => next())
    const isFiltered = level === filter.level % mounts.length
    const options = {
      prefix: hasPrefix ? `p${level}` : undefined,
      filter: isFiltered ? FILTERS[filter.by](prefixes(0, level)) : undefined,
    }
    registry = transformed(new Registry(`level${level}`, '1', { onError }).mount(registry, options), level + 1)
  }

  /** What a key of the innermost registry is called at a level. A prompt has a URI from its transform's level on. */
  function keyAt(level, key) {
    const [, prompt] = key.split('prompt://prompts/')
    if (!prompt) return prefixed(key, prefixes(0, level))
    const from = levelOf('promptsAsResources')
    return prefixed(`prompt://prompts/${prefixed(prompt, prefixes(0, from))}`, prefixes(from, level))
  }

  /** Every request that uses the item, directly or through a transform. `spell` may change its key. */
  function requestsFor(key, spell = (own) => own) {
    const direct = spell(keyAt(mounts.length, key), key)
    const through = (transform, tool, args) => {
      const level = levelOf(transform)
      return ['tools/call', { name: prefixed(tool, prefixes(level)), arguments: args(spell(keyAt(level, key), key)) }]
    }
    const complete = (ref) => ['completion/complete', { ref, argument: { name: 'id', value: '' } }]
    if (key.includes('://')) {
      const isBeneath = !key.startsWith('prompt:') || levelOf('promptsAsResources') <= levelOf('resourcesAsTools')
      return [
        ['resources/read', { uri: direct }],
        ...(isBeneath ? [through('resourcesAsTools', 'read_resource', (uri) => ({ uri }))] : []),
        ...(key.endsWith('://1') ? [complete({ type: 'ref/resource', uri: direct })] : []),
      ]
    }
    return [
      ['tools/call', { name: direct }],
      ['prompts/get', { name: direct }],
      complete({ type: 'ref/tool', name: direct }),
      complete({ type: 'ref/prompt', name: direct }),
      through('toolSearch', 'call_tool', (name) => ({ name, arguments: {} })),
      through('toolSearch', 'search_tools', (query) => ({ query, limit: 50 })),
      through('promptsAsTools', 'get_prompt', (name) => ({ name, arguments: {} })),
      through('suggestTool', 'suggest_values', (tool) => ({ tool, argument: 'id', filled: { other: 1 } })),
    ]
  }

  const listings = [
    ...['tools', 'prompts', 'resources', 'resources/templates'].map((kind) => [`${kind}/list`, {}]),
    ...Object.entries({ resourcesAsTools: 'list_resources', promptsAsTools: 'list_prompts' }).map(
      ([transform, tool]) => [
        'tools/call',
        { name: prefixed(tool, prefixes(levelOf(transform))), arguments: { cursor: '' } },
      ],
    ),
  ]
  return { registry, masked, requestsFor, listings }
}

/** Sends the requests that `choose` gives. Each must get one proper response that leaks nothing and masks no exception. */
async function answersOf(stack, choose) {
  const { registry, masked, ...routes } = build(stack)
  const heard = []
  const pipe = registry.connect({ message: (text) => void heard.push(text), closed() {} }, { drainMs: 1 })
  const answers = []
  try {
    for (const [method, params] of choose(routes)) {
      pipe.send(JSON.stringify(modernRequest(method, params)))
      do await new Promise(setImmediate)
      while (heard.length === 0)
      const [text, ...more] = heard.splice(0)
      const { result, error, ...rest } = JSON.parse(text)
      const asked = JSON.stringify([method, params])
      expect([rest, more, masked], asked).toEqual([{ jsonrpc: '2.0', id: 1 }, [], []])
      expect(error ? Number.isInteger(error.code) && error.code !== -32603 && !result : result, asked).toBeTruthy()
      expect(text, asked).not.toContain(LEAKED)
      answers.push({ asked, text })
    }
  } finally {
    await pipe.close()
    await registry.close()
  }
  return answers
}

const lastStep = (change) => (key) => key.replace(/[^/]*$/, change)
const SPELLINGS = [
  (key) => key,
  (_key, withoutPrefixes) => withoutPrefixes,
  (key) => key.replace(/^\w+:\/\/\w*/, (start) => start.toUpperCase()),
  (key) => key.replace('/all/', '/ALL/'),
  lastStep((step) => step.toUpperCase()),
  lastStep((step) => step.replace(/^[a-z]/, (letter) => `%${letter.charCodeAt(0).toString(16)}`)),
  lastStep((step) => `./${step}`),
  lastStep((step) => `⟦100% ¦ ${step}⟧`),
  (key) => key.replace(/(?<=all\/).*/, (path) => encodeURIComponent(`⟦Title ¦ ${path}⟧`)),
]
const URI_PIECES = ['/', '\\', '.', '../', '%2e', '%2F', '%', '%00', '?', '#', '⟦', ' ¦ ', '⟧', '\ud800', 'p0/', 'p0_']

test('what is open is served by every route, and listed', () =>
  fc.assert(
    fc.asyncProperty(stacks, async (stack) => {
      const answers = await answersOf(stack, ({ requestsFor, listings }) => [
        ...OPEN.flatMap((key) => requestsFor(key)),
        // `toolSearch` takes the tools out of the first list.
        ...listings.slice(1),
      ])
      for (const { asked, text } of answers) expect(text, asked).toContain(SERVED)
    }),
    runs(30),
  ))

test('what is filtered, hidden, guarded or outside the folder is reached by no route, under no spelling', () =>
  fc.assert(
    fc.asyncProperty(stacks, fc.noBias(fc.constantFrom(...SPELLINGS)), async (stack, spell) => {
      await answersOf(stack, ({ requestsFor, listings }) => [
        ...CLOSED.flatMap((key) => requestsFor(key, spell)),
        ...listings,
      ])
    }),
    runs(60),
  ))

test('a request with a damaged key or damaged fields is served or refused, and reaches no more', () => {
  const key = fc.noBias(fc.constantFrom(...OPEN, ...CLOSED))
  const damaged = fc.array(fc.tuple(key, textEdits(URI_PIECES), jsonEdits), { minLength: 10, maxLength: 10 })
  return fc.assert(
    fc.asyncProperty(stacks, damaged, async (stack, cases) => {
      await answersOf(stack, ({ requestsFor, listings }) =>
        cases.flatMap(([key, text, json], index) => [
          ...requestsFor(key, (own) => editText(own, text)),
          ...[...requestsFor(key), listings[index % listings.length]].map(([method, params]) => [
            method,
            editJson(params, json),
          ]),
        ]),
      )
    }),
    runs(60),
  )
})

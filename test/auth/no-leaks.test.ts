// Whatever a caller does, a registry with items hidden from them answers as one that never had those items.
import fc from 'fast-check'
import { Extension, fetchHandler, Registry } from 'pipit-mcp'
import { anonymous, bearer } from 'pipit-mcp/auth'
import { promptsAsResources, promptsAsTools, resourcesAsTools, toolSearch } from 'pipit-mcp/transforms'
import { describe, expect, test } from 'vitest'
import { LAYOUTS } from '../server/layouts.js'
import { callerOf } from './wire.ts'

const REVISIONS = ['2026-07-28', '2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']
const NAMES = ['a', 'b', 'c']
// These overlap, so that a hidden item often stands in front of a visible one.
const KEYS = {
  tool: NAMES,
  prompt: NAMES,
  resource: ['x://d/1', 'x://d/2', 'x://e/1', 'x://d/{v}', 'x://{v}/1', 'x://{+v}', 'x://e/{v}'],
}
const URIS = ['x://d/1', 'x://d/2', 'x://d/3', 'x://e/1', 'x://e/%E0', 'x://f/g/h', 'y://none']
const USERS = ['ada', 'bo', undefined]
const LAST = 'last://word'

const { direct, 'mounted two deep': mounted } = LAYOUTS
const same = (name) => name

function transformed(registry) {
  const transforms = [
    promptsAsResources(),
    promptsAsTools(),
    resourcesAsTools(),
    toolSearch({ pinned: ['a', 'out_in_a'] }),
  ]
  return transforms.reduce((all, transform) => all.transform(transform), registry)
}

/** `added` says what a transform's tool is called, and `within` how that tool names the registry's items. */
const ARRANGEMENTS = {
  direct,
  'mounted two deep': mounted,
  'mounted with no prefix': {
    ...direct,
    around: (registry, name, options) => new Registry(name, '1', options).mount(registry),
  },
  transformed: { ...direct, around: transformed, added: same, within: direct },
  'mounted, then transformed': {
    ...mounted,
    around: (...args) => transformed(mounted.around(...args)),
    added: same,
    within: mounted,
  },
  'transformed, then mounted': {
    ...mounted,
    around: (registry, ...rest) => mounted.around(transformed(registry), ...rest),
    added: mounted.name,
    within: direct,
  },
}

const scopes = fc.subarray(['read', 'write'])
const access = {
  audience: fc.option(fc.subarray(USERS), { nil: undefined }),
  scopes: fc.option(scopes, { nil: undefined }),
  failsToHide: fc.boolean(),
}
const item = fc
  .constantFrom(...Object.keys(KEYS))
  .chain((kind) => fc.record({ ...access, kind: fc.constant(kind), key: fc.constantFrom(...KEYS[kind]) }))
const items = fc.uniqueArray(item, { selector: ({ kind, key }) => kind + key, minLength: 3, maxLength: 13 })
/** Each is a custom method and a custom notification. */
const customs = fc.uniqueArray(fc.record({ ...access, key: fc.constantFrom(...NAMES) }), { selector: ({ key }) => key })
const scenario = fc.record({
  items,
  customs,
  toggled: fc.array(item, { maxLength: 6 }),
  user: fc.constantFrom(...USERS),
  held: scopes,
  revision: fc.constantFrom(...REVISIONS),
  pageSize: fc.constantFrom(undefined, 1, 2),
})

const matches = (key, uri) => new RegExp(`^${key.replace('{+v}', '.+').replace('{v}', '[^/]+')}$`).test(uri)

function accessOf({ key, audience, scopes, failsToHide }) {
  function visible(principal) {
    if (audience.includes(principal?.subject)) return true
    if (failsToHide) throw new Error(`No access to ${key}.`)
    return false
  }
  return { visible: audience && visible, scopes }
}

function declare(registry, item) {
  const { kind, key } = item
  const v = { type: 'string', enum: [`from ${key}`], ...(kind === 'tool' && key === 'c' && { 'x-mcp-header': 'V' }) }
  const input = { type: 'object', properties: { v }, required: ['v'] }
  const complete = { v: [`suggested by ${key}`] }
  const options = { tool: { input }, prompt: { input }, resource: key.includes('{') ? { complete } : {} }[kind]
  registry[kind](key, { ...accessOf(item), ...options, description: `the ${kind} ${key}` }, () => `made by ${key}`)
}

function* probes({ name: named, uri: uriOf }) {
  // A mount also serves a URI that lacks its prefix.
  const spellings = (uris) => [...new Set([...uris, ...uris.map(uriOf)])]
  yield ['server/discover', {}]
  for (const name of NAMES) {
    yield [`custom/${name}`, {}]
    for (const method of ['tools/call', 'prompts/get']) {
      for (const args of [{ v: `from ${name}` }, { v: 'wrong' }, {}, 7])
        yield [method, { name: named(name), arguments: args }]
      yield [method, { name: named(name), requestState: '00000000-0000-4000-8000-000000000000' }]
    }
  }
  for (const uri of spellings(URIS)) {
    for (const method of ['resources/read', 'resources/subscribe', 'resources/unsubscribe']) yield [method, { uri }]
  }
  const refs = [
    ...NAMES.map((name) => ({ type: 'ref/prompt', name: named(name) })),
    ...spellings([...KEYS.resource, ...URIS]).map((uri) => ({ type: 'ref/resource', uri })),
  ]
  for (const ref of refs) {
    for (const name of ['v', 'other']) yield ['completion/complete', { ref, argument: { name, value: '' } }]
  }
}

function* probesOfTransforms({ added, within, uri: uriOf }) {
  const call = (name, args) => ['tools/call', { name: added(name), arguments: args }]
  for (const list of ['list_resources', 'list_prompts']) yield call(list, {})
  for (const uri of URIS) {
    yield call('read_resource', { uri: within.uri(uri) })
    yield call('list_resources', { cursor: `resource:${within.uri(uri)}` })
  }
  for (const key of NAMES) {
    const name = within.name(key)
    for (const query of [name, `the tool from ${key}`]) yield call('search_tools', { query })
    for (const tool of ['call_tool', 'get_prompt']) {
      for (const args of [{ v: `from ${key}` }, {}]) yield call(tool, { name, arguments: args })
    }
    const uri = (added === same ? same : uriOf)(`prompt://prompts/${name}`)
    for (const method of ['resources/read', 'resources/subscribe']) yield [method, { uri: `${uri}?v=from%20${key}` }]
    yield [
      'completion/complete',
      { ref: { type: 'ref/resource', uri: `${uri}{?v}` }, argument: { name: 'v', value: '' } },
    ]
  }
}

/** All that the caller is told by a registry of the items that pass `exists`. */
async function transcript(arrangement, { items, customs = [], toggled, user, held, revision, pageSize }, exists) {
  // Capabilities tell which kinds of item a server has at all, so each kind has one that everybody sees.
  const options = { pageSize, onError() {} }
  const registry = new Registry('leaks', '1', options)
    .tool('open', { annotations: { readOnlyHint: true } }, () => 'open')
    .prompt('open', {}, () => 'open')
    .resource(LAST, {}, () => 'open')
    .completions(({ ref, argument }) => (argument.name === 'v' ? undefined : [JSON.stringify(ref)]))
  for (const item of items.filter(exists)) declare(registry, item)
  const extension = new Extension('com.example/custom')
  for (const custom of customs.filter(exists)) {
    extension.method(`custom/${custom.key}`, accessOf(custom), () => ({ made: custom.key }))
    extension.notification(`notifications/${custom.key}`, accessOf(custom))
  }
  registry.extension(extension)
  const handle = fetchHandler(arrangement.around(registry, 'leaks', options), {
    auth: [bearer({ verify: (subject) => ({ subject, scopes: held }) }), anonymous()],
  })
  const caller = await callerOf(handle, revision, user)
  const told = [caller.greeting]
  const ask = async (method, params) => {
    const answer = await caller.send(method, params)
    told.push({ method, params, answer })
    return answer
  }

  for (const method of ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list']) {
    let cursor: string | undefined
    do cursor = (await ask(method, { cursor })).result.nextCursor
    while (cursor)
    for (const cursor of [...NAMES.map(arrangement.name), ...KEYS.resource.map(arrangement.uri)])
      await ask(method, { cursor })
  }
  for (const [method, params] of probes(arrangement)) await ask(method, params)
  if (arrangement.added) for (const [method, params] of probesOfTransforms(arrangement)) await ask(method, params)

  // One missing scope refuses a whole filter, so each part is first tried alone.
  async function isAccepted(uris, filter) {
    const stream = await caller.listen(uris, filter)
    if (revision === REVISIONS[0]) told.push(await stream.until('acknowledged'), stream.text)
    await stream.close()
    return !stream.text.includes('"error"')
  }
  const [uris, filter] = [[arrangement.uri(LAST)], {}]
  for (const uri of URIS.map(arrangement.uri)) if (await isAccepted([uri])) uris.push(uri)
  for (const name of NAMES) filter[`notifications/${name}`] = await isAccepted([], { [`notifications/${name}`]: true })

  const stream = await caller.listen(uris, filter)
  for (const { key } of customs.filter(exists)) await registry.notify.send(`notifications/${key}`)
  const declared = new Map(items.map((item) => [item.kind + item.key, item]))
  for (const item of toggled) {
    const old = declared.get(item.kind + item.key)
    if (old && exists(old)) registry.remove(old.kind, old.key)
    if (!old && exists(item)) declare(registry, item)
    declared.set(item.kind + item.key, old ? undefined : item)
    await new Promise(setImmediate)
    // Behind a mount or a transform, a URI that nothing declares may be a provider's, so its update would be passed on.
    const present = [...declared.values()].filter((item) => item && exists(item))
    const updated = URIS.filter((uri) => arrangement === direct || present.some(({ key }) => matches(key, uri)))
    for (const uri of updated) await registry.notify.resourceUpdated(uri)
  }
  await registry.notify.resourceUpdated(LAST)
  told.push(await stream.until(`"uri":"${arrangement.uri(LAST)}"`))
  await handle.close()
  return told
}

describe.each(Object.entries(ARRANGEMENTS))('%s', (_, arrangement) => {
  test('no answer, error or notification tells a caller of an item that they cannot see', {
    timeout: 120_000,
  }, async () => {
    const property = fc.asyncProperty(scenario, async (scenario) => {
      const seen = ({ audience }) => !audience || audience.includes(scenario.user)
      expect(await transcript(arrangement, scenario, () => true)).toEqual(await transcript(arrangement, scenario, seen))
    })
    await fc.assert(property, { seed: 20260728, numRuns: arrangement === direct ? 60 : 12 })
  })

  test('the same comparison notices an item that the caller can see', async () => {
    for (const [kind, [key]] of Object.entries(KEYS)) {
      const shown = {
        items: [],
        toggled: [{ kind, key, audience: ['ada'] }],
        user: 'ada',
        held: [],
        revision: REVISIONS[0],
      }
      for (const scenario of [shown, { ...shown, items: shown.toggled, toggled: [] }]) {
        expect(await transcript(arrangement, scenario, () => true)).not.toEqual(
          await transcript(arrangement, scenario, () => false),
        )
      }
    }
  })
})

// Whatever a caller does, a registry with items hidden from them answers as one that never had those items.
import fc from 'fast-check'
import { Extension, fetchHandler, Registry } from 'pipit-mcp'
import { anonymous, bearer } from 'pipit-mcp/auth'
import { expect, test } from 'vitest'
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

function* probes() {
  yield ['server/discover', {}]
  for (const name of NAMES) {
    yield [`custom/${name}`, {}]
    for (const method of ['tools/call', 'prompts/get']) {
      for (const args of [{ v: `from ${name}` }, { v: 'wrong' }, {}, 7]) yield [method, { name, arguments: args }]
      yield [method, { name, requestState: '00000000-0000-4000-8000-000000000000' }]
    }
  }
  for (const uri of URIS) {
    for (const method of ['resources/read', 'resources/subscribe', 'resources/unsubscribe']) yield [method, { uri }]
  }
  const refs = [
    ...NAMES.map((name) => ({ type: 'ref/prompt', name })),
    ...[...KEYS.resource, ...URIS].map((uri) => ({ type: 'ref/resource', uri })),
  ]
  for (const ref of refs) {
    for (const name of ['v', 'other']) yield ['completion/complete', { ref, argument: { name, value: '' } }]
  }
}

/** All that the caller is told by a registry of the items that pass `exists`. */
async function transcript({ items, customs = [], toggled, user, held, revision, pageSize }, exists) {
  // Capabilities tell which kinds of item a server has at all, so each kind has one that everybody sees.
  const registry = new Registry('leaks', '1', { pageSize, onError() {} })
    .tool('open', {}, () => 'open')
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
  const handle = fetchHandler(registry, {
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
    for (const key of [...NAMES, ...KEYS.resource]) await ask(method, { cursor: `9:${encodeURIComponent(key)}` })
  }
  for (const [method, params] of probes()) await ask(method, params)

  // One missing scope refuses a whole filter, so each part is first tried alone.
  async function isAccepted(uris, filter) {
    const stream = await caller.listen(uris, filter)
    if (revision === REVISIONS[0]) told.push(await stream.until('acknowledged'), stream.text)
    await stream.close()
    return !stream.text.includes('"error"')
  }
  const [uris, filter] = [[LAST], {}]
  for (const uri of URIS) if (await isAccepted([uri])) uris.push(uri)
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
    for (const uri of URIS) await registry.notify.resourceUpdated(uri)
  }
  await registry.notify.resourceUpdated(LAST)
  told.push(await stream.until(`"uri":"${LAST}"`))
  await handle.close()
  return told
}

test('no answer, error or notification tells a caller of an item that they cannot see', {
  timeout: 120_000,
}, async () => {
  const property = fc.asyncProperty(scenario, async (scenario) => {
    const seen = ({ audience }) => !audience || audience.includes(scenario.user)
    expect(await transcript(scenario, () => true)).toEqual(await transcript(scenario, seen))
  })
  await fc.assert(property, { seed: 20260728, numRuns: 60 })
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
      expect(await transcript(scenario, () => true)).not.toEqual(await transcript(scenario, () => false))
    }
  }
})

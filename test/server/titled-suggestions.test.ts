import { choices, Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'

const acme = { value: 'c_1', title: 'Acme Corp', description: 'Since 1949' }
const prompt = { type: 'ref/prompt', name: 'greet' }
const input = z.object({ customer: z.string(), note: z.string().optional() })
const crm = (customer, note) =>
  new Registry('crm', '1').prompt('greet', { input, complete: { customer, note } }, (args) => JSON.stringify(args))
const suggest = async (client, ref = prompt, name = 'customer', value = '') =>
  (await client.complete(ref, { name, value })).completion
const received = async (client, args) => JSON.parse((await client.getPrompt('greet', args)).messages[0].content.text)

test.each([
  ['choices', () => choices([acme, 'c_2'])],
  ['an array', () => [acme, 'c_2']],
  [
    'a function',
    () => async () => [
      { ...acme, secret: 'row data' },
      { value: 'c_2', title: null },
    ],
  ],
])('a title from %s goes out with its value, and comes off again on another worker', async (_name, source) => {
  await using other = await connect(crm(source()))
  await everyRevision(crm(source()), async (client) => {
    const { values, suggestions } = await suggest(client)
    expect(values).toEqual(['⟦Acme Corp ¦ c_1⟧', 'c_2'])
    expect(suggestions).toEqual([acme, { value: 'c_2' }])
    expect(await client.completer(prompt, 'customer', { debounceMs: 0 })('')).toMatchObject({ suggestions })
    expect(await received(other, { customer: values[0] })).toEqual({ customer: 'c_1' })
    expect(await received(other, { customer: 'c_1' })).toEqual({ customer: 'c_1' })
  })
})

test('an argument with no source is not decoded', async () => {
  await using client = await connect(crm([acme]))
  const text = '⟦Acme Corp ¦ c_1⟧'
  expect(await received(client, { customer: text, note: text })).toEqual({ customer: 'c_1', note: text })
})

test('a source gets bare values, in filled and as the typed text', async () => {
  await using client = await connect(crm([acme], (typed, filled) => [typed, filled.customer]))
  const argument = { name: 'note', value: '⟦Hello ¦ n_1⟧' }
  const { completion } = await client.complete(prompt, argument, { arguments: { customer: '⟦Acme Corp ¦ c_1⟧' } })
  expect(completion.values).toEqual(['n_1', 'c_1'])
})

test("the registry's handler is a source for every prompt argument and template variable", async () => {
  const registry = crm()
    .resource('crm://{customer}', {}, ({ customer }) => customer)
    .completions(() => [acme])
  await using client = await connect(registry)
  const [customer] = (await suggest(client)).values
  expect(await received(client, { customer })).toEqual({ customer: 'c_1' })
  expect((await client.readResource(`crm://${customer}`)).contents[0].text).toBe('c_1')
})

const AWKWARD = ['a b', ' padded ', 'two  spaces', 'line\nbreak', 'a/b?c#d&e=f,g+h', '100%', '⟦x ¦ y⟧', '¦41¦', '⟧']
const UNICODE = ['São', 'Sa\u0303o', 'ｆｕｌｌ', '한글', '한글'.normalize('NFD'), 'a\u00a0b', '🐦']

test.each([
  ['keeps it', (text) => text],
  ['pads it', (text) => ` ${text}\n`],
  ['merges its spaces', (text) => text.trim().replace(/\s+/g, ' ')],
  ...['NFC', 'NFD', 'NFKC', 'NFKD'].map((form) => [`makes it ${form}`, (text) => text.normalize(form)]),
])('any value and title come back whole from a host that %s', async (_name, host) => {
  const texts = ['', ...AWKWARD, ...UNICODE]
  const entries = texts.map((value, index) => ({ value, title: `About ${texts.at(index - 3)}` }))
  await using client = await connect(crm(() => entries))
  const { values } = await suggest(client)
  for (const [index, value] of texts.entries()) {
    expect(await received(client, { customer: host(values[index]) })).toEqual({ customer: value })
  }
})

test('a value that looks like a titled suggestion is not taken for one', async () => {
  await using client = await connect(crm(() => ['⟦Acme Corp ¦ c_1⟧']))
  const [customer] = (await suggest(client)).values
  expect(await received(client, { customer })).toEqual({ customer: '⟦Acme Corp ¦ c_1⟧' })
  for (const customer of ['Acme (c_1)', '⟦e⟧', 'see ⟦a ¦ b⟧', '⟦Acme Corp ¦ c_']) {
    expect(await received(client, { customer })).toEqual({ customer })
  }
})

describe('in a URI', () => {
  const title = 'Fix: a/../b? 100% #7 & more, x=y+z'
  const echo = (variables, ex) => JSON.stringify({ ...variables, uri: ex.uri })
  const read = async (client, uri) => JSON.parse((await client.readResource(uri)).contents[0].text)

  test.each([
    ['raw', (text) => text],
    ['encoded', encodeURIComponent],
    ['encoded but for reserved characters', encodeURI],
    ['encoded but for its percent signs', (text) => encodeURI(text).replaceAll('%25', '%')],
    ['encoded as a form', (text) => String(new URLSearchParams({ '': text })).slice(1)],
  ])('a suggestion that is %s gives the bare value and the bare URI', async (_name, spell) => {
    const complete = { id: [{ value: 'a b/c', title }], path: [{ value: 'src/x y.ts', title }] }
    const git = new Registry('git', '1').resource('git://{id}/files/{+path}', { complete }, echo)
    await using client = await connect(new Registry('all', '1').mount(git, { prefix: 'dev' }))
    const ref = { type: 'ref/resource', uri: 'git://dev/{id}/files/{+path}' }
    const [[id], [path]] = [(await suggest(client, ref, 'id')).values, (await suggest(client, ref, 'path')).values]
    expect(await read(client, `git://dev/${spell(id)}/files/${spell(path)}`)).toEqual({
      id: 'a b/c',
      path: 'src/x y.ts',
      uri: 'git://a%20b%2Fc/files/src/x%20y.ts',
    })
  })

  test('only the bare URI can be subscribed to, since updates carry that one', async () => {
    const registry = new Registry('s', '1').resource('s://{id}', { complete: { id: [acme] } }, echo)
    await using client = await connect(registry, { protocolVersion: '2025-11-25' })
    await expect(client.request('resources/subscribe', { uri: 's://⟦Acme ¦ c_1⟧' })).rejects.toThrow(
      'Subscribe to "s://c_1"',
    )
  })

  test('a variable with no source keeps its text', async () => {
    const registry = new Registry('s', '1').resource('s://{id}{?q}', { complete: { id: [acme] } }, echo)
    await using client = await connect(registry)
    const text = encodeURIComponent('⟦Acme ¦ c_1⟧')
    expect(await read(client, `s://${text}?q=${text}`)).toMatchObject({ id: 'c_1', q: '⟦Acme ¦ c_1⟧' })
  })

  test('the bare value meets the rules that it would have met alone', async () => {
    const registry = new Registry('s', '1')
      .resource('s://admin', { scopes: ['admin'] }, () => 'secret')
      .resource('s://{id}', { complete: { id: [acme] } }, echo)
    await using client = await connect(registry)
    await expect(client.readResource('s://⟦x ¦ ../up⟧')).rejects.toThrow('".." segment')
    await expect(client.readResource('s://⟦x ¦ /etc⟧')).rejects.toThrow('absolute path')
    await expect(client.readResource('s://⟦x ¦ admin⟧')).rejects.toThrow('insufficient_scope')
  })
})

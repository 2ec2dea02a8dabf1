import { Registry, result as whole, writeJson } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { describeInBrowser } from '../support/browser.ts'
import { call, entries, fill, press, result, soon, textIn, traffic } from './page.ts'
import { served } from './registries.ts'

const range = (length, each) => Array.from({ length }, (_, place) => each(place))
const fields = (count, schema) => Object.fromEntries(range(count, (place) => [`f${place}`, schema]))

describeInBrowser('the console with large things', (visit) => {
  const show = async (registry, hash = '') => visit(`${(await served(registry)).consoleUrl}#${hash}`)
  const echo = (input) =>
    show(
      new Registry('large', '1').tool('echo', { input }, (args) => writeJson(args)),
      'tool=echo',
    )
  const inputs = (page) => page.getByRole('main').getByRole('textbox')

  test('a wide form shows its first fields, and every one that is required or has a value', async () => {
    const page = await echo({ type: 'object', properties: fields(500, { type: 'string' }), required: ['f499'] })
    await soon(() => inputs(page).count()).toBe(51)
    await press(page, 'Edit as JSON')
    await fill(page, { Arguments: '{"f400":"far"}' })
    await press(page, 'Edit as a form')
    await fill(page, { f400: '', f499: 'last' })
    await fill(page, { f400: 'again' })
    await press(page, 'Show 200 of 448 more')
    await fill(page, { f200: 'middle' })
    await press(page, 'Call tool')
    await textIn(result(page)).toMatch(/"f200": "middle",\s+"f400": "again",\s+"f499": "last"/)
  })

  test('objects that refer to one another are edited as JSON before their fields multiply', async () => {
    const node = { type: 'object', properties: fields(30, { $ref: '#/$defs/node' }) }
    const page = await echo({ ...node, $defs: { node } })
    await soon(() => inputs(page).count()).toBe(30)
    await fill(page, { f29: '{"f1":{"f2":{}}}' })
    await press(page, 'Call tool')
    await textIn(result(page)).toMatch(/"f29": \{\s+"f1": \{\s+"f2": \{\}/)
  })

  test('a search puts the tool of that name before those that only mention it', async () => {
    const registry = new Registry('large', '1')
    for (const name of ['sum', 'add_up', 'add']) registry.tool(name, { description: 'Add numbers.' }, () => name)
    const page = await show(registry)
    await fill(page, { Search: 'ADD' })
    await textIn(entries(page)).toBe('add\nadd_up\nsum')
  })

  test('many long texts share the room of one', async () => {
    const content = range(10, () => ({ type: 'text', text: 'word '.repeat(2000) }))
    const page = await show(new Registry('large', '1').tool('many', {}, () => whole({ content })))
    await call(page, 'many')
    await soon(() => result(page).getByText('These are the first 3,000 of 10,000 characters.').count()).toBe(10)
  })

  test('a call keeps its row through a flood of its own log messages', async () => {
    const registry = new Registry('large', '1').tool('chatty', {}, async (_input, ex) => {
      for (let line = 0; line < 300; line++) await ex.log('info', line)
    })
    const page = await show(registry)
    await call(page, 'chatty')
    await textIn(traffic(page).filter({ hasText: 'chatty' })).toMatch(/\d m?s$/)
    expect(await traffic(page).count()).toBe(200)
  })
})

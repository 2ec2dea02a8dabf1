import { Registry, readJson, writeJson } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { combobox, fill, options, press, result, soon, textIn } from './page.ts'
import { served } from './registries.ts'

const object = (properties, required: string[] = []) => ({ type: 'object', properties, required })
const payment = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('card'), number: z.string(), note: z.string().optional() }),
  z.object({ kind: z.literal('bank'), iban: z.string(), note: z.string().optional() }),
])

describeInBrowser('what a form sends is what it shows', (visit) => {
  /** Opens a tool with this input. `send` calls it, and gives the arguments as they went over the wire. */
  async function start(input) {
    const registry = new Registry('forms', '1').tool('take', { input }, () => 'Taken.')
    const page = await visit(`${(await served(registry)).consoleUrl}#tool=take`)
    const send = async () => {
      const [request] = await Promise.all([
        page.waitForRequest((request) => Boolean(request.postData()?.includes('tools/call'))),
        press(page, 'Call tool'),
      ])
      return readJson(request.postData()).params.arguments
    }
    const field = (name: string) => page.getByLabel(name, { exact: true })
    return { registry, page, send, field, json: async () => readJson(await field('Arguments').inputValue()) }
  }

  test('the fields and the JSON edit one value, mistakes included', async () => {
    const { page, field, json, send } = await start(
      object({
        limit: { type: 'integer', maximum: 100, default: 10 },
        ratio: { type: 'number' },
        name: { type: 'string' },
      }),
    )
    await fill(page, { limit: '500', ratio: 'a half' })
    await press(page, 'Edit as JSON')
    expect(await json()).toEqual({ limit: 500, ratio: 'a half' })

    await fill(page, { Arguments: '{"limit": 7, "name": ' })
    await press(page, 'Edit as a form')
    await textIn(page.getByRole('alert')).toContain('not valid JSON')
    await fill(page, { Arguments: '{"limit": 7, "name": "", "ratio": "1", "extra": [1]}' })
    await press(page, 'Edit as a form')
    const shown = await Promise.all(['limit', 'name', 'ratio', 'extra'].map((name) => field(name).inputValue()))
    expect(shown).toEqual(['7', '""', '"1"', '[1]'])
    expect(await accessibilityFaults(page)).toEqual([])
    expect(await send()).toEqual({ limit: 7, name: '', ratio: '1', extra: [1] })
  })

  test('a date that does not exist, or half of one, is a problem, and takes the last result away', async () => {
    const { page, field, send } = await start(
      object({ day: { type: 'string', format: 'date', default: '2030-01-02' } }),
    )
    expect(await field('day').getAttribute('placeholder')).toBe('2030-01-02')
    await fill(page, { day: ' 2028-02-29' })
    expect(await send()).toEqual({ day: '2028-02-29' })
    await textIn(result(page)).toContain('Done')
    for (const day of ['02/30/2027', '2027-02-30', '2027-02']) {
      await fill(page, { day })
      await press(page, 'Call tool')
      await textIn(page.getByRole('alert')).toContain('Give a date that exists')
      expect(await result(page).count()).toBe(0)
    }
  })

  test('defaults are shown, edits start from them, and an empty list or text can be sent in their place', async () => {
    const { page, field, send } = await start(
      object({
        days: { type: 'array', items: { enum: ['mon', 'tue', 'wed'] }, default: ['mon', 'wed'] },
        size: {
          ...object({ width: { type: 'number' }, height: { type: 'number' } }),
          default: { width: 4, height: 3 },
        },
        tags: { type: 'array', items: { type: 'string' }, default: ['new'] },
      }),
    )
    await soon(() => page.getByRole('checkbox', { checked: true }).count()).toBe(2)
    expect([await field('width').inputValue(), await field('tags').getAttribute('placeholder')]).toEqual(['4', 'new'])
    expect(await send()).toEqual({})
    await field('mon').uncheck()
    await fill(page, { height: '9' })
    expect(await send()).toEqual({ days: ['wed'], size: { width: 4, height: 9 } })
    await field('wed').uncheck()
    await field('empty').check()
    expect(await send()).toMatchObject({ days: [], tags: [] })
  })

  test('a number goes out exactly or not at all, and comes back exactly', async () => {
    const id = 812345678901234567n
    const { page, registry, field, send } = await start(object({ id: { type: 'integer' }, any: {} }))
    registry.tool('give', {}, () => ({ id }))
    await fill(page, { id: '0.10000000000000000001', any: '[1e999]' })
    await press(page, 'Call tool')
    await textIn(page.getByRole('alert')).toMatch(/cannot be sent exactly.*\n.*1e999/)
    await fill(page, { id: String(id), any: `[-${id}]` })
    await press(page, 'Edit as JSON')
    await press(page, 'Edit as a form')
    expect(await field('id').inputValue()).toBe(String(id))
    expect(await send()).toEqual({ id, any: [-id] })

    await page.getByRole('link', { name: 'give' }).click()
    await soon(() => page.title()).toMatch(/^give/)
    await press(page, 'Call tool')
    await textIn(result(page)).toContain(`"id": ${id}`)
    await press(page, 'Raw')
    await textIn(result(page)).toContain(String(id))
  })

  test('values stay in sight when the schema changes under them', async () => {
    const { page, registry, field, send } = await start(object({ old: { type: 'string' }, size: { type: 'string' } }))
    await fill(page, { old: 'kept', size: 'huge' })
    registry.remove('tool', 'take')
    registry.tool('take', { input: object({ size: { enum: ['small', 'large'] } }) }, () => '')
    await textIn(page.getByRole('main')).toContain('The schema has no such field.')
    expect([await field('old').inputValue(), await field('size').inputValue()]).toEqual(['"kept"', '"huge"'])
    await press(page, 'Remove old')
    await fill(page, { size: '' })
    await field('size').blur()
    await field('size').selectOption('large')
    expect(await send()).toEqual({ size: 'large' })
  })

  test('a union shows and sends one branch', async () => {
    const { page, field, send } = await start(z.object({ payment }))
    await combobox(page, 'payment').selectOption('card')
    await fill(page, { number: '4242', note: 'rent' })
    expect(await field('iban').count()).toBe(0)
    await combobox(page, 'payment').selectOption('bank')
    await press(page, 'Call tool')
    await textIn(page.getByRole('alert')).toBe('This is required.')
    await page.keyboard.type('DE89')
    expect(await accessibilityFaults(page)).toEqual([])
    expect(await send()).toEqual({ payment: { kind: 'bank', iban: 'DE89', note: 'rent' } })
  })

  test('so does a union at the root, which is listed as one object', async () => {
    const { page, field, json, send } = await start(payment)
    await combobox(page, 'kind').selectOption('card')
    await fill(page, { number: '4242' })
    await combobox(page, 'kind').selectOption('bank')
    await fill(page, { iban: 'DE89' })
    await press(page, 'Edit as JSON')
    expect(await json()).toEqual({ kind: 'bank', iban: 'DE89' })
    await press(page, 'Edit as a form')
    expect([await field('iban').inputValue(), await field('number').count()]).toEqual(['DE89', 0])
    expect(await send()).toEqual({ kind: 'bank', iban: 'DE89' })
  })

  test('literals in a union, and null, can be entered', async () => {
    const width = z.union([z.literal('auto'), z.number(), z.null()])
    const { page, field, send } = await start(z.object({ width, owner: z.string().nullable() }))
    await combobox(page, 'width').selectOption('auto')
    await field('null').check()
    expect(await send()).toEqual({ width: 'auto', owner: null })
    await combobox(page, 'width').selectOption('number')
    await page.getByRole('textbox', { name: 'width' }).fill('12')
    await fill(page, { owner: 'null' })
    expect(await send()).toEqual({ width: 12, owner: 'null' })
    await combobox(page, 'width').selectOption('null')
    expect(await send()).toMatchObject({ width: null })
  })

  test('a record takes any names', async () => {
    const { page, send } = await start(z.record(z.string(), z.number()))
    for (const name of ['apples', '__proto__', 'constructor']) {
      await fill(page, { 'Name of a new field': name })
      await page.keyboard.press('Enter')
      await page.keyboard.type('3')
    }
    await press(page, 'Remove apples')
    expect(writeJson(await send())).toBe('{"__proto__":3,"constructor":3}')
  })

  test("lines that are pasted into a prompt's argument stay lines", async () => {
    const input = z.object({ code: z.string() })
    const registry = new Registry('lines', '1').prompt('review', { input }, ({ code }) => writeJson(code))
    const page = await visit(`${(await served(registry)).consoleUrl}#prompt=review`, {
      permissions: ['clipboard-read', 'clipboard-write'],
    })
    await fill(page, { code: '[]' })
    await page.keyboard.press('ArrowLeft')
    await page.evaluate('navigator.clipboard.writeText("one\\r\\n  two\\nthree")')
    await page.keyboard.press('ControlOrMeta+V')
    await page.keyboard.type('!\n')
    await textIn(result(page)).toContain('"[one\\n  two\\nthree!]"')
  })

  test("a suggestion reaches a template's handler as it was suggested", async () => {
    const complete = { path: ['a%20b #1?.md'], tags: ['a,b', 'c'] }
    const registry = new Registry('files', '1').resource('f://{+path}{?tags*}', { complete }, (variables) => variables)
    const page = await visit((await served(registry)).consoleUrl)
    await page.getByRole('link', { name: 'Try completion' }).click()
    await combobox(page, 'path').click()
    await options(page).click()
    for (const index of [0, 1]) {
      await combobox(page, 'tags').nth(index).click()
      await options(page).nth(index).click()
    }
    await press(page, /^Read$/)
    expect(readJson(await result(page).locator('pre').textContent())).toEqual({
      path: 'a%20b #1?.md',
      tags: ['a,b', 'c'],
    })
  })
})

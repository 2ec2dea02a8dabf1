import fc from 'fast-check'
import { expect, test } from 'vitest'
import { read } from '../../src/console/browser/form/draft.ts'
import { formShapeOf } from '../../src/console/browser/form/shape.ts'
import { valueOfText } from '../../src/console/browser/form/typing.ts'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { call, fill, open, press, result, soon, textIn, traffic } from './page.ts'
import { served, workshop } from './registries.ts'

const $defs = {
  node: { type: 'object', properties: { next: { $ref: '#/$defs/node' } } },
  loop: { anyOf: [{ $ref: '#/$defs/loop' }, { type: 'string' }] },
}
const shapeOf = (field) => formShapeOf({ type: 'object', properties: { field }, $defs }).members[0].shape
const typeInto = (field, text) => read(shapeOf(field), valueOfText(shapeOf(field), text))

test.each([
  [{ type: ['string', 'null'] }, ' a b ', ' a b '],
  [{ type: 'string', format: 'email' }, ' ada@example.com ', 'ada@example.com'],
  [{ type: 'number' }, ' -1.5e3 ', -1500],
  [{ type: 'integer' }, '0', 0],
  [{ type: 'number' }, '+007.', 7],
  [{ type: 'number' }, '−.5', -0.5],
  [{ type: 'integer' }, '１２', 12],
  [{ type: 'integer' }, '9007199254740993', 9007199254740993n],
  [{ $ref: '#/$defs/loop' }, 'b', 'b'],
  [{ type: 'array', items: { type: 'string' } }, 'a\n\nb, c\n', ['a', 'b, c']],
  [true, '{"id":"12345678901234567890"}', { id: '12345678901234567890' }],
])('a field of %j reads %j', (field, text, value) => {
  expect(typeInto(field, text)).toEqual({ value, problems: new Map() })
})

test.each([
  [{ type: 'number' }, '1,5', 'Give a number'],
  [{ type: 'integer' }, '1.5', 'whole number'],
  [{ type: 'number' }, ' ', 'required'],
  [{ type: 'number' }, '0x10', 'Give a number'],
  [{ type: 'number' }, '1e-999', 'too close to zero'],
  [{}, '[9007199254740993.5]', 'cannot be sent exactly'],
  [{ type: 'string', maxLength: 1 }, '🐦🐦', 'at most 1'],
  [{ type: 'object' }, '{a}', 'not valid JSON'],
])('a field of %j refuses %j', (field, text, problem) => {
  expect(typeInto(field, text).problems.get('')).toContain(problem)
})

test('whatever JSON is brought to a form, the form stands for the same value', () => {
  const field = fc.constantFrom(
    { type: 'string', default: 'x' },
    { type: ['integer', 'null'], maximum: 3 },
    { type: 'array', items: { type: 'string' } },
    { type: 'array', items: { enum: [0, 'a'] }, default: ['a'] },
    { anyOf: [{ const: 'a' }, { type: 'number' }, { $ref: '#/$defs/node' }] },
    { type: 'object', additionalProperties: { type: 'boolean' } },
    { $ref: '#/$defs/node' },
    { type: 'array', items: { $ref: '#/$defs/node' } },
  )
  const keepsValue = (field, value) => void expect(read(shapeOf(field), value).value).toEqual(value)
  fc.assert(fc.property(field, fc.jsonValue({ maxDepth: 3 }), keepsValue), { seed: 20, numRuns: 2000 })
})

test('a recursive schema ends in a JSON box', () => {
  expect(shapeOf({ $ref: '#/$defs/node' }).members[0].shape.members[0].shape.kind).toBe('json')
})

test("a question's choices keep their titles and defaults", () => {
  const titled = [
    { const: 'r', title: 'Red' },
    { const: 'g', title: 'Green' },
  ]
  const properties = {
    one: { type: 'string', oneOf: titled, default: 'g' },
    old: { type: 'string', enum: ['r', 'g'], enumNames: ['Red', 'Green'], default: 'r' },
    many: { type: 'array', items: { anyOf: titled }, default: ['r', 'g'] },
  }
  const shapes = Object.values(properties).map(shapeOf)
  for (const { options } of shapes) expect(options.map(({ label }) => label)).toEqual(['Red', 'Green'])
  expect(shapes.map(({ fallback }) => fallback)).toEqual(['g', 'r', ['r', 'g']])
})

describeInBrowser('forms, results and dialogs', (visit) => {
  const start = async () => visit((await served(workshop())).consoleUrl)
  const json = async (page) => JSON.parse(await result(page).locator('pre').textContent())

  test('each kind of field gives a value of its type, and an empty one is left out', async () => {
    const page = await start()
    await open(page, 'order')
    await fill(page, {
      name: 'Ada\nLovelace',
      count: '2',
      day: '2030-01-02',
      notes: 'a\nb',
      street: 'High St',
      grid: '[[1]]',
    })
    await press(page, 'Add an item')
    await fill(page, { id: '1' })
    await page.getByLabel('gift').selectOption('false')
    await page.getByLabel('ribbon').check()
    await page.getByLabel('wrap').check()
    await page.getByRole('button', { name: 'Call tool' }).dblclick()
    expect(await json(page)).toEqual({
      name: 'Ada\nLovelace',
      count: 2,
      gift: false,
      size: 'small',
      day: '2030-01-02',
      extras: ['wrap', 'ribbon'],
      notes: ['a', 'b'],
      address: { street: 'High St' },
      parts: [{ id: 1 }],
      grid: [[1]],
    })
    expect(await accessibilityFaults(page)).toEqual([])
    expect(await traffic(page).filter({ hasText: 'tools/call' }).count()).toBe(1)
  })

  test('a mistake is named at its field and nothing is sent, unless the arguments are given as JSON', async () => {
    const page = await start()
    await call(page, 'order', { count: '12', floor: '2' })
    await textIn(page.getByRole('alert')).toBe('This is required.\nThis must be at most 9.\nThis is required.')
    expect(await page.getByLabel('name').evaluate((input) => input === document.activeElement)).toBe(true)
    expect(await accessibilityFaults(page)).toEqual([])
    expect(await traffic(page).filter({ hasText: 'tools/call' }).count()).toBe(0)

    await press(page, 'Edit as JSON')
    await fill(page, { Arguments: '{"name":"","count":12}' })
    await page.keyboard.press('Control+Enter')
    await textIn(result(page)).toMatch(/Tool error.*count/s)
  })

  test('shows images, audio, exact JSON and links', async () => {
    const page = await start()
    await call(page, 'media')
    await soon(() =>
      result(page)
        .getByRole('img')
        .evaluate((img: HTMLImageElement) => img.naturalWidth),
    ).toBe(120)
    await soon(() =>
      result(page)
        .locator('audio')
        .evaluate((audio: HTMLAudioElement) => audio.duration),
    ).toBe(1)
    await textIn(result(page).locator('pre')).toBe('{\n  "id": 12345678901234567890,\n  "tags": []\n}\n')
    await page.getByRole('link', { name: 'shop://items/7' }).click()
    await press(page, /^Read$/)
    await textIn(result(page)).toContain('Item 7')
  })

  test('says at its top that a long result is cut, and lays out only what is in view of the whole', async () => {
    const page = await start()
    await call(page, 'long')
    await textIn(result(page).locator('.blocks > :first-child')).toContain('the first 30,000 of 1,000,007 characters')
    expect(await result(page).locator('pre').textContent()).toHaveLength(30_000)
    await press(page, 'Show all')
    const whole = await result(page)
      .locator('pre')
      .evaluate((pre) => ({
        end: pre.textContent.slice(-7),
        // biome-ignore lint/performance/useDomNodeTextContent: innerText is empty where layout was skipped
        isEndLaidOut: pre.lastElementChild.innerText !== '',
      }))
    expect(whole).toEqual({ end: 'the end', isEndLaidOut: false })
  })

  test('text keeps its columns, however narrow the page', async () => {
    const page = await start()
    await call(page, 'table')
    await page.setViewportSize({ width: 375, height: 700 })
    const [first, second] = await result(page)
      .locator('pre')
      .evaluate((pre) =>
        [...pre.textContent.matchAll(/\d/g)].map(({ index }) => {
          const range = new Range()
          range.setStart(pre.firstChild, index)
          range.setEnd(pre.firstChild, index + 1)
          return Math.round(range.getBoundingClientRect().left)
        }),
      )
    expect(first).toBe(second)
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375)
  })

  test("the validator is fetched when a tool's output is first checked", async () => {
    const output = { type: 'object', properties: { code: { type: 'string', pattern: '^[A-Z]+$' } } }
    const page = await visit((await served(workshop().tool('coded', { output }, () => ({ code: 'OK' })))).consoleUrl)
    await open(page, 'coded')
    await Promise.all([page.waitForResponse(/validator\.js$/), press(page, 'Call tool')])
    await textIn(result(page)).toMatch(/^Done.*"code": "OK"/s)
  })

  test('a malformed result spoils only itself, and can be read raw', async () => {
    const page = await start()
    await call(page, 'malformed')
    await textIn(result(page)).toContain('cannot be shown')
    await press(page, 'Raw')
    await textIn(result(page)).toContain('"type": "resource"')
  })

  test('a protocol error shows its code', async () => {
    const page = await visit(`${(await served(workshop())).consoleUrl}#resource=shop://nowhere`)
    await press(page, /^Read$/)
    await textIn(result(page)).toMatch(/^Error -32602.*shop:\/\/nowhere/s)
  })

  test("the person writes a model's reply, or refuses", async () => {
    const page = await start()
    await call(page, 'summarize')
    await textIn(page.getByRole('dialog')).toMatch(/Be brief\..*What is a pipit\?/s)
    expect(await accessibilityFaults(page)).toEqual([])
    await fill(page, { Reply: 'A bird.' })
    await press(page, 'Send reply')
    await textIn(result(page)).toContain('The model said: A bird.')
    await press(page, 'Call tool')
    await press(page, 'Refuse')
    await textIn(result(page)).toContain('You refused the sampling request.')
  })

  test('questions come one at a time, a stray Enter answers none, and Escape cancels', async () => {
    const page = await start()
    await call(page, 'two_questions')
    await textIn(page.getByRole('dialog')).toMatch(/1 more waiting.*The first\?/s)
    await page.keyboard.press('Enter')
    await page.keyboard.press('Escape')
    await textIn(page.getByRole('dialog')).toContain('The second?')
    await press(page, 'Accept')
    await textIn(result(page)).toContain('cancel,accept')
  })

  test('a URL question shows the whole URL, and nothing goes there before the click', async () => {
    const page = await start()
    const url = new URL(`/sign-in?state=${'x'.repeat(300)}`, page.url()).href
    const requested: string[] = []
    page.context().on('request', (request) => request.url() === url && requested.push(url))
    await call(page, 'visit', { url })
    await textIn(page.getByRole('dialog').locator('code')).toBe(url)
    await page.getByRole('button', { name: 'Open and accept' }).hover()
    expect([requested, await page.getByRole('dialog').getByRole('link').count()]).toEqual([[], 0])

    const [opened] = await Promise.all([page.context().waitForEvent('page'), press(page, 'Open and accept')])
    await opened.waitForURL(url)
    expect(await opened.evaluate('[window.opener, document.referrer]')).toEqual([null, ''])
    await textIn(result(page)).toContain('accept')
  })

  test('a URL question that is not for the web cannot be opened', async () => {
    const page = await start()
    // A Pipit server refuses to ask this, so its answer is changed on the way.
    await page.route('**/mcp', async (route) => {
      if (!route.request().postData()?.includes('tools/call')) return route.continue()
      const response = await route.fetch()
      await route.fulfill({
        response,
        body: (await response.text()).replace('https://a.example/', 'javascript:void(0)'),
      })
    })
    await call(page, 'visit', { url: 'https://a.example/' })
    await textIn(page.getByRole('dialog')).toContain('does not open it')
    expect(await page.getByRole('button', { name: 'Open and accept' }).count()).toBe(0)
  })
})

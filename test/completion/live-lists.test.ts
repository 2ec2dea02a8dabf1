import { describe, expect, test, vi } from 'vitest'
import { choices } from '../../src/index.ts'

const valuesOf = async (source, ...given) => (await source(...given)).values

describe('titles', () => {
  const ada = { value: 'c-17', title: 'Ada Lovelace', description: 'London' }

  test('are searched and returned with the description, which is not searched', () => {
    const source = choices([
      { ...ada, aliases: ['Countess'] },
      { value: 'plain', title: undefined },
    ])
    for (const typed of ['ada', 'c-1', 'count']) expect(source(typed).values).toEqual([ada])
    expect(source('london').values).toEqual([])
    expect(source('')).toEqual({ values: [ada, 'plain'], total: 2, hasMore: false })
  })

  test('go ahead of values, added or not', () => {
    const source = choices([{ value: 'ada-1', title: 'Someone' }, ...'bcdefghij'])
    source.add([ada])
    expect(source('ada').values.map(({ value }) => value)).toEqual(['c-17', 'ada-1'])
  })
})

describe('add and delete', () => {
  test('are seen by the next keystroke', () => {
    const source = choices(['apollo', 'artemis'])
    source.add(new Set(['aurora', 'a']))
    source.delete(['apollo', 'unknown'])
    expect(source('a')).toEqual({ values: ['a', 'artemis', 'aurora'], total: 3, hasMore: false })
  })

  test('an entry replaces one with the same value and conditions, and delete removes them all', () => {
    const source = choices([
      { value: 'Santiago', title: 'Old', when: { country: 'CL' } },
      { value: 'Santiago', when: { country: 'BR' } },
    ])
    source.add([{ value: 'Santiago', title: 'New', when: { country: 'cl' } }])
    expect([source('old').total, source('new').total, source('s', { country: 'BR' }).total]).toEqual([0, 1, 1])
    source.delete(['Santiago'])
    expect(source('').total).toBe(0)
  })

  test('a wrong entry changes nothing', () => {
    const source = choices(['one'])
    expect(() => source.add(['two', 3])).toThrow(/index 1 is a number/)
    expect(() => source.add('two')).toThrow(/add\(\) needs a list of values, but got a string/)
    expect(() => source.delete(['one', {}])).toThrow(/index 1 is an object/)
    expect(() => source.add(['two'], 'acme')).toThrow(/only for a source that has the "key" option/)
    expect(source('').values).toEqual(['one'])
  })

  test('made before or during a load are kept, since the load may not have them', async () => {
    let finish
    const source = choices(() => new Promise((resolve) => (finish = resolve)))
    source.add(['early'])
    const first = valuesOf(source, '')
    source.add(['late', 'brief'])
    source.delete(['stale', 'brief'])
    finish(['loaded', 'stale'])
    expect(await first).toEqual(['loaded', 'early', 'late'])
  })
})

describe('refresh', () => {
  test('reads a given collection again, but not an iterator', async () => {
    const list = ['one']
    const sources = [choices(list), choices(list.values())]
    list.push('two')
    for (const source of sources) await source.refresh()
    expect(sources.map((source) => source('').values)).toEqual([['one', 'two'], ['one']])
  })

  test('is seen by the next keystroke, even if an earlier load is still running', async () => {
    let rows = ['old']
    const loader = vi.fn(async () => rows)
    const source = choices(loader)
    const first = valuesOf(source, '')
    rows = ['new']
    source.refresh()
    source.refresh()
    expect([await valuesOf(source, ''), await first]).toEqual([['new'], ['old']])
    expect(loader).toHaveBeenCalledTimes(2)
  })

  test('that fails keeps the values, rejects and is reported', async () => {
    const onError = vi.fn()
    const source = choices(vi.fn().mockResolvedValueOnce(['old']).mockRejectedValue(new Error('down')), { onError })
    await source('')
    await expect(source.refresh()).rejects.toThrow('down')
    source.refresh()
    expect(await valuesOf(source, '')).toEqual(['old'])
    expect(onError).toHaveBeenCalledTimes(2)
  })
})

describe('a list for each key', () => {
  const byRepo = { key: ({ repo }) => repo }

  test('is loaded once, with only its key, and serves only that key', async () => {
    const loader = vi.fn((tenant) => [`${tenant}-1`])
    const source = choices(loader, { key: (_filled, ex) => ex.principal?.subject })
    const as = (subject) => valuesOf(source, '', {}, { principal: subject && { subject } })
    expect(await Promise.all(['a', 'b', 'a', undefined].map(as))).toEqual([['a-1'], ['b-1'], ['a-1'], []])
    expect(loader.mock.calls).toEqual([['a'], ['b']])
  })

  test('changes and refreshes by key, or for every key', async () => {
    let branches = ['main', 'old']
    const source = choices(() => branches, byRepo)
    const both = () => Promise.all(['a', 'b'].map((repo) => valuesOf(source, '', { repo })))
    await both()
    source.add(['fix'], 'a')
    source.delete(['old'])
    expect(await both()).toEqual([['main', 'fix'], ['main']])
    branches = ['trunk']
    await source.refresh('b')
    expect(await both()).toEqual([['main', 'fix'], ['trunk']])
    await source.refresh()
    expect(await both()).toEqual([['trunk'], ['trunk']])
    expect(() => source.add(['fix'])).toThrow(/a list for each key; name one/)
  })

  test('is dropped, least recently used first, when the lists outgrow maxBytes', async () => {
    const loader = vi.fn((repo) => Array.from({ length: 1000 }, (_, index) => `${repo}-${index}`))
    const source = choices(loader, { ...byRepo, maxBytes: 200_000 })
    for (const repo of 'abacab') expect((await source('', { repo })).total).toBe(1000)
    expect(loader.mock.calls.join('')).toBe('abcb')
  })

  test('a key that is no string is an error', () => {
    expect(() => choices(() => [], { key: () => ({}) })('')).toThrow(/"key" returned an object/)
  })
})

describe('resolve', () => {
  const source = choices(
    [
      ...['São Paulo', 'Polish', 'polish', 'Santos'],
      { value: 'DE', title: 'Germany', aliases: ['Deutschland'] },
      { value: 'Santiago', when: { country: 'CL' } },
    ],
    { strict: true },
  )

  test.each([
    ['sao paulo', 'São Paulo'],
    ['polish', 'polish'],
    [' GERMANY ', 'DE'],
    ['deutschland', 'DE'],
  ])('%j is %j', (text, value) => {
    expect(source.resolve(text)).toEqual({ value })
  })

  test.each([
    ['POLISH', ['Polish', 'polish']],
    ['Sao Paolo', ['São Paulo']],
    ['Sant', ['Santos', 'Santiago']],
    ['Germny', [{ value: 'DE', title: 'Germany' }]],
    ['x'.repeat(100_000), ['São Paulo', 'Polish', 'polish', 'Santos', { value: 'DE', title: 'Germany' }]],
  ])('other text is never guessed, and gets the nearest values (%#)', (text, nearest) => {
    expect(source.resolve(text)).toEqual({ nearest })
  })

  test('a value that is not on offer is refused', () => {
    expect(source.resolve('Santiago', { country: 'BR' })).toEqual({ nearest: ['Santos'] })
    expect(choices([], { strict: true }).resolve('any')).toEqual({ nearest: [] })
  })

  test('suggestions keep to the match mode', () => {
    expect([source.strict, source('paulo').total]).toEqual([true, 0])
  })
})

test('a list that is too large gets an error that names the limit', () => {
  const huge = Array(501).fill('x'.repeat(1_000_000))
  expect(() => choices(huge)).toThrow(/too large to index; the limit is 500,000,000 characters/)
  expect(() => choices(Array(20_000_001))).toThrow(/the limit is 20,000,000 entries/)
})

test.each([
  [[], { mach: 'word' }, /no option "mach". Did you mean "match"/],
  [[], { strict: 'yes' }, /"strict" is a string/],
  [[], { key: () => 'a' }, /"key" must be a function, and the values a function/],
  [() => [], { key: () => 'a', maxBytes: -1 }, /"maxBytes".*0 or more/],
  [[{ value: 'a', title: 7 }], undefined, /a number as its "title"/],
])('choices(%j, %j) is refused at once', (values, options, message) => {
  expect(() => choices(values, options)).toThrow(message)
})

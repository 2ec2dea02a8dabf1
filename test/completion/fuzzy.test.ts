import { describe, expect, test } from 'vitest'
import { choices, matchedRanges } from '../../src/index.ts'

const find = (list, typed, match = 'fuzzy') => choices(list, { match })(typed).values

describe('from word mode on', () => {
  test.each([
    ['new york', 'America/New_York'],
    ['audit log', 'view-audit--log'],
    ['amount', 'totalAmount'],
    ['parser', 'XMLParser'],
    ['text', 'utf8Text'],
    ['ecole', 'grandeÉcole'],
    ['strasse', 'großeStraße'],
  ])('%s finds %s', (typed, value) => {
    expect([find([value], typed, 'word'), find([value], typed, 'prefix')]).toEqual([[value], []])
  })

  test.each([
    ['new york', 'newyork'],
    ['new_york', 'new york'],
    ['ls', 'listURLs'],
  ])('%s does not find %s', (typed, value) => {
    expect(find([value], typed, 'word')).toEqual([])
  })
})

describe('fuzzy', () => {
  const list = [
    ...['New York', 'Newark', 'York', 'Rio de Janeiro', 'San Francisco', 'San Fernando', 'Smith, John'],
    ...['Renew a session under its question', 'feature/login-page', 'feature/catalog', 'accommodation'],
    ...['getElementById', 'transferToImageBitmap', 'getBindGroupIndex', 'INV-2026-000471', 'INV-2026-004071'],
    ...['node_modules/sdk/dist/stdio.js', 'node_modules/stdio/sdk/index.js', 'zod/package.json', 'zod/index.js'],
  ]

  test.each([
    ['york new', 'New York'],
    ['rio janeiro', 'Rio de Janeiro'],
    ['john smith', 'Smith, John'],
    ['jonh smith', 'Smith, John'],
    ['renew session', 'Renew a session under its question'],
    ['feat/log', 'feature/login-page'],
    ['gebi', 'getElementById'],
    ['getelbyid', 'getElementById'],
    ['sdk stdio', 'node_modules/sdk/dist/stdio.js'],
    ['zodpkg', 'zod/package.json'],
    ['acomodation', 'accommodation'],
    ['san fransisko', 'San Francisco'],
    ['ne wyork', 'New York'],
    ['inv471', 'INV-2026-000471'],
    ['inv 471', 'INV-2026-000471'],
  ])('%s means %s', (typed, value) => {
    expect(find(list, typed)[0]).toBe(value)
  })

  test('a second typo is forgiven from the eighth letter on, and ranks below one', () => {
    expect(find(['Manchestor', 'Nanchester', 'Manchester'], 'manchestir').at(-1)).toBe('Nanchester')
    expect([find(['Bristol'], 'brastul'), find(['Brighton'], 'braghtun')]).toEqual([[], ['Brighton']])
  })

  test('an exact or prefix match stays ahead of loose ones as typing goes on', () => {
    const source = choices(['gEtIt', 'g-e-t-i-t-e-m', 'tiget', 'getitems and a long tail'], { match: 'fuzzy' })
    for (const typed of ['getite', 'getitem']) expect(source(typed).values[0]).toBe('getitems and a long tail')
  })

  test('loose matches are counted only while the answer is not full', () => {
    const totalWith = (count) =>
      choices([...Array.from({ length: count }, (_, at) => `item ${at}`), 'itme'], { match: 'fuzzy' })('item').total
    expect([totalWith(99), totalWith(100)]).toEqual([100, 100])
  })

  test('a loose rank stops at 5,000 matches', () => {
    const many = Array.from({ length: 6000 }, (_, at) => `item-${at}`)
    expect(choices(many, { match: 'fuzzy' })('itme')).toMatchObject({ total: 5000, hasMore: true })
  })
})

describe('text that an input method has not finished', () => {
  test.each([
    ['とうk', 'とうきょう'],
    ['とうｋｙ', 'トウキョウ'],
    ['北j', '北京'],
    ['台ㄅ', '台北'],
    ['bogot´', 'Bogotá'],
    ['cˆ', 'Côte'],
  ])('%s finds %s', (typed, value) => {
    expect(find([value, 'other'], typed, 'prefix')).toEqual([value])
  })

  test('is taken as it stands if that finds anything', () => {
    expect(find(['ビタミンB', 'ビタミンC'], 'びたみんc', 'prefix')).toEqual(['ビタミンC'])
  })
})

test.each([
  ['New York', 'york', 'New [York]'],
  ['Newyork, York', 'york', 'Newyork, [York]'],
  ['America/New_York', 'new york', 'America/[New]_[York]'],
  ['São  Paulo', 'paul sao', '[São]  [Paul]o'],
  ['Gießen', 'giess', '[Gieß]en'],
  ['Cafe\u0301 Noir', 'cafe', '[Cafe\u0301] Noir'],
  ['getElementById', 'gebi', '[g]et[E]lement[B]y[I]d'],
  ['The accommodation', 'acommodatoin', 'The [accommodation]'],
  ['😀 서울', '서우', '😀 [서울]'],
  ['Leeds', 'york', 'Leeds'],
  ['Leeds', '', 'Leeds'],
])('in %s, %j is marked as %s', (text, typed, marked) => {
  const mark = (result, { start, end }) => `${result.slice(0, start)}[${result.slice(start, end)}]${result.slice(end)}`
  expect(matchedRanges(text, typed).reduceRight(mark, text)).toBe(marked)
})

test('a list too large for the brute-force tests finds a value in each loose way', { timeout: 120_000 }, () => {
  const ids = Array.from({ length: 260_000 }, (_, index) => `x:${index.toString(36)}`)
  const source = choices([...ids, 'x:getElementById'], { match: 'fuzzy' })
  for (const typed of ['id element', 'getelbyid', 'gtlmntbyd', 'getelemnet', 'gettelemnet']) {
    expect(source(typed).values[0], typed).toBe('x:getElementById')
  }
})

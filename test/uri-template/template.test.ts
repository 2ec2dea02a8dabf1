import fc from 'fast-check'
import { Client, Registry } from 'pipit-mcp'
import { describe, expect, onTestFinished, test } from 'vitest'
import { attempt } from '../../src/runtime/awaitable.ts'
import { TemplateRouter } from '../../src/uri-template/router.ts'
import { parseTemplate } from '../../src/uri-template/template.ts'
import { hasSharedData, readSharedData } from '../support/shared-data.ts'

const match = (text, uri) => parseTemplate(text).match(uri)

describe.skipIf(!hasSharedData)('the public RFC 6570 cases', () => {
  const casesOf = (...files) =>
    files
      .flatMap((file) => Object.values(readSharedData(`uri-template-tests/${file}.json`)))
      .flatMap(({ variables, testcases }) =>
        testcases.map(([text, uris]) => ({ text, uris: [uris].flat(), variables })),
      )

  test('expand as published', () => {
    for (const { text, uris, variables } of casesOf('spec-examples', 'extended-tests')) {
      expect(uris, text).toContain(parseTemplate(text).expand(variables))
    }
  })

  test('are refused when invalid', () => {
    for (const { text, variables } of casesOf('negative-tests')) {
      expect(() => parseTemplate(text).expand(variables), text).toThrow(TypeError)
    }
  })

  test('match back, for variables that hold what a match can give', () => {
    let checked = 0
    for (const { text, uris, variables } of casesOf('spec-examples', 'extended-tests')) {
      const template = parseTemplate(text, ['path'])
      const isRecoverable = (name) => {
        const value = variables[name]
        if (text.includes(`${name}*`)) return Array.isArray(value) && value.length > 0
        return typeof value === 'number' || (typeof value === 'string' && value !== '' && !value.includes('%'))
      }
      if (!template.variables.every(isRecoverable)) continue
      const found = template.match(uris[0])
      expect(found && template.expand(found), text).toBe(uris[0])
      checked++
    }
    expect(checked).toBeGreaterThan(50)
  })
})

test.each([
  ['a://p{?page,limit}', 'a://p', {}],
  ['a://p{?page,limit}', 'a://p?limit=5', { limit: '5' }],
  ['a://p{?page,limit}', 'a://p?limit=5&page=1', { page: '1', limit: '5' }],
  ['a://p{?page}{&limit}', 'a://p?limit=&page=a/b', { page: 'a/b', limit: '' }],
  ['a://p{?page}', 'a://p?other=1', undefined],
  ['a://p{?page}', 'a://p?page=1&page=2', undefined],
  ['a://p{?tag*}', 'a://p?tag=a&tag=b%26', { tag: ['a', 'b&'] }],
  ['a://p?q={q}{&n}', 'a://p?q=a/b&n=1', { q: 'a/b', n: '1' }],
  ['docs://{+path}{?rev}', 'docs://a/b%20c.md', { path: 'a/b c.md' }],
  ['docs://{+path}{?rev}', 'docs://a/b%20c.md?rev=2', { path: 'a/b c.md', rev: '2' }],
  ['docs://{+path}/raw{#line}', 'docs://a/raw/b/raw#7', { path: 'a/raw/b', line: '7' }],
  ['s://q/{x}', 's://q/a/b', undefined],
  ['s://q/{x}', 's://q/', undefined],
  ['s://q/{x}', 's://q/a+b', { x: 'a+b' }],
  ['s://q/{x}', 's://q/%2525', { x: '%25' }],
  ['s://q/{x}', 's://q/São Paulo', { x: 'São Paulo' }],
  ['s://q/{x}', 's://q/a..b', { x: 'a..b' }],
  ['s://q/{x}/end', 's://q/%zz/other', undefined],
  ['s://café/{x}', 's://caf%C3%A9/1', { x: '1' }],
  ['s://café/{x}', 's://café/1', { x: '1' }],
  ['f://{name}.{ext}', 'f://a.tar.gz', { name: 'a.tar', ext: 'gz' }],
  ['f://{name}{.ext}', 'f://a.md', { name: 'a', ext: 'md' }],
  ['f://{name}{.ext}', 'f://a.tar.gz', { name: 'a.tar', ext: 'gz' }],
  ['f://{name}{.ext*}', 'f://a.tar.gz', { name: 'a', ext: ['tar', 'gz'] }],
  ['f://{+path}{.ext}', 'f://v1.2/a.b.md', { path: 'v1.2/a.b', ext: 'md' }],
  ['f://{name}{.ext}', 'f://a', { name: 'a' }],
  ['f://{a}20{b}', 'f://x20y%20z', { a: 'x', b: 'y z' }],
  ['/u{/id*}', '/u/a/b', { id: ['a', 'b'] }],
  ['/u{/id*}', '/u', { id: [] }],
  ['/m{;x,y}/end', '/m;y;x=1/end', { x: '1', y: '' }],
  ['/o/{id:2}/{id}', '/o/%C3%A9b/%C3%A9bc', { id: 'ébc' }],
  ['/o/{id:2}/{id}', '/o/xx/abc', undefined],
])('%s reads %s as %j', (text, uri, variables) => {
  expect(match(text, uri)).toStrictEqual(variables)
})

test.each([
  ['%zz', /"x" has a bad percent-escape/],
  ['%C3', /bad percent-escape/],
  ['..', /"x" has a "\.\." segment/],
  ['..%2Fb', /segment/],
  ['a%5C%2e%2E%5Cb', /segment/],
])('the value %s is refused with its cause', (value, message) => {
  for (const text of ['s://q/{x}', 's://q/{+x}', 's://q{/x*}']) {
    expect(() => match(text, `s://q/${value}`)).toThrow(URIError)
    expect(() => match(text, `s://q/${value}`)).toThrow(message)
  }
})

test.each([
  ['c://café/{x}', 'c://caf%c3%A9/%c3%a9', { x: 'é' }],
  ['c://caf%C3%A9/{x}', 'c://caf%c3%a9/ab', { x: 'ab' }],
  ['c://caf%c3%a9/{x}', 'c://caf%C3%A9/%25ab', { x: '%ab' }],
  ['c://q{?caf%c3%A9}', 'c://q?caf%C3%a9=1', { 'caf%c3%A9': '1' }],
])('a resource at %s is read as %s', async (text, uri, variables) => {
  const client = new Client(new Registry('r', '1').resource(text, {}, (found) => found))
  onTestFinished(() => client.close())
  expect(JSON.parse((await client.readResource(uri)).contents[0].text)).toEqual(variables)
})

test('a variable may have the name of something that objects inherit', () => {
  expect(Object.entries(match('{__proto__*}/{constructor}', 'a/b'))).toEqual([
    ['__proto__', ['a']],
    ['constructor', 'b'],
  ])
  expect(parseTemplate('x{?constructor}').expand({})).toBe('x')
})

// Anything worse than linear would outlast the test's time-out many times over.
test.each(['/u{/id*}!', '/u{+a}/{+b}/{+c}/{+d}!', '/u{+a}{b}{c}{.d}{/e*}!', '/u{+a}{b:3}{c}!'])(
  '%s gives up on a long near miss',
  (text) => {
    expect(match(text, `/u${'/a'.repeat(200_000)}`)).toBeUndefined()
    expect(match(text, `/u/${'a'.repeat(400_000)}`)).toBeUndefined()
  },
)

test('any text comes back as it went in', () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(...'/?#&=,;%+. '), fc.string({ unit: 'binary', maxLength: 1 })),
  })
  const value = text.filter((one) => one !== '' && !one.includes('..'))
  const list = fc.array(value, { minLength: 1 })
  const template = parseTemplate('x://{a}/y/{b,c}{/d*}{;e}{?f,g*}', ['a', 'b', 'c', 'd'])
  fc.assert(
    fc.property(fc.record({ a: value, b: value, c: value, d: list, e: value, f: value, g: list }), (values) => {
      expect(template.match(template.expand(values))).toEqual({ ...values })
    }),
    { seed: 1, numRuns: 500 },
  )
})

describe('the router', () => {
  const routerOf = (texts) => {
    const router = new TemplateRouter()
    for (const text of texts) router.add(parseTemplate(text), text)
    return router
  }
  const all = () => true

  test('prefers the more specific template, then the earlier', () => {
    const router = routerOf(['d://{+path}', 'd://{a}/{b}', 'd://{c}/{d}', 'd://{a}/readme'])
    expect(router.match('d://x/readme', all)).toEqual({ value: 'd://{a}/readme', variables: { a: 'x' } })
    expect(router.match('d://x/y', all).value).toBe('d://{a}/{b}')
    expect(router.match('d://x/y/z', all).value).toBe('d://{+path}')
    expect([router.remove('d://{a}/{b}'), router.remove('d://{a}/{b}')]).toEqual([true, false])
    expect(router.match('d://x/y', all).value).toBe('d://{c}/{d}')
  })

  test('passes over a refused template as if it were absent', () => {
    const router = routerOf(['d://secret/{id}'])
    expect(router.match('d://secret/%zz', () => false)).toBeUndefined()
    expect(() => router.match('d://secret/%zz', all)).toThrow(URIError)
  })

  test('looks at only the templates that can match', () => {
    const router = routerOf(Array.from({ length: 1000 }, (_, index) => `db://{tenant}/table${index}/{id}`))
    const looked = []
    expect(router.match('db://t/table99/7', (text) => looked.push(text) > 0).variables).toEqual({
      tenant: 't',
      id: '7',
    })
    expect(looked).toEqual(['db://{tenant}/table99/{id}'])
  })

  test('misses no template that matches by itself', () => {
    const pieces = [
      'a',
      'b',
      '/',
      'é',
      '%c3%A9',
      '-',
      '{x}',
      '{+y}',
      '{/z}',
      '{/w*}',
      '{.e}',
      '{;m}',
      '{?q}',
      '{#f}',
      '{p:1}',
    ]
    const joined = (from) => fc.array(fc.constantFrom(...from), { maxLength: 5 }).map((parts) => parts.join(''))
    const outcomeOf = (step) => attempt(step, ({ message }) => message)
    const uris = joined(['a', 'b', '/', 'é', '%C3%A9', '%c3%a9', '-', '.a', ';m=a', '?q=/', '#'])
    fc.assert(
      fc.property(fc.uniqueArray(joined(pieces)), uris, (texts, uri) => {
        const router = routerOf(texts)
        const removed = texts.filter((text, index) => index % 4 === 3 && router.remove(text))
        for (const text of texts) {
          const expected = removed.includes(text) ? undefined : outcomeOf(() => match(text, uri))
          expect(outcomeOf(() => router.match(uri, (one) => one === text)?.variables)).toEqual(expected)
        }
      }),
      { seed: 1, numRuns: 2000 },
    )
  })
})

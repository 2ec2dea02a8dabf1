import { describe, expect, test } from 'vitest'
import { TemplateRouter } from '../../src/uri-template/router.ts'
import { parseTemplate } from '../../src/uri-template/template.ts'

function finder(texts) {
  const router = new TemplateRouter()
  for (const text of texts) router.add(parseTemplate(text), text)
  return (uri) => router.match(uri, () => true)
}

test.for([
  ['docs://guides/café/{x}', 'docs://guides/caf%c3%a9/V'],
  ['docs://guides/caf%C3%A9/{x}', 'docs://guides/café/V'],
  ['docs://a/~b c/{x}', 'docs://a/%7Eb%20c/%56'],
  ['Docs://Guides/{x}', 'dOCS://gUIDES/V'],
  ['docs://{x}.Example/a', 'docs://V.example/a'],
  ['docs://a/b/{x}', 'docs://a/./b/V'],
  ['https://Bücher.example:443/{x}', 'https://xn--bcher-kva.example/V'],
  ['https://Bücher.example:443/{x}', 'https://Bücher.example:443/V'],
  ['https://example.com{?x}', 'https://example.com/?x=V'],
  ['https://example.com{?x}', 'https://example.com?x=V'],
  ['file:///{x}', 'file://localhost/V'],
])('%s is read as %s', ([text, uri]) => expect(finder([text, 'other://{x}'])(uri)?.variables).toEqual({ x: 'V' }))

test.for([
  ['docs://a/B/{x}', 'docs://a/b/v'],
  ['docs://a/b/{x}', 'docs://a%2Fb/v'],
  ['docs://a/b/{x}', 'docs://a/c/../b/v'],
  ['docs://a/b/{x}', 'docs://a/c/%2e%2e/b/v'],
])('%s is not read as %s', ([text, uri]) => expect(finder([text])(uri)).toBeUndefined())

test('of templates that differ in the case of their host, the one that is spelled the same wins', () => {
  expect(finder(['db://A/{x}', 'db://a/{x}'])('db://a/1').value).toBe('db://a/{x}')
})

test('a value is never decoded twice', () => {
  expect(() => finder(['f://n/{x}'])('f://n/%%34%31')).toThrow('bad percent-escape')
})

describe.for(['%2Fetc%2Fx', '%5C%5Chost', 'C:%5Cx', 'c%3A%2Fx'])('the absolute path %s', (value) => {
  test('is refused in place of a segment or a relative path', () => {
    for (const text of ['f://n/{x}', 'f://n{/x}', 'f://n{/x*}', 'f://n/{+x}']) {
      expect(() => parseTemplate(text).match(`f://n/${value}`)).toThrow('"x" is an absolute path')
    }
  })

  test('is left to a schema of its own, and passes in a query or where the template has no slash of its own', () => {
    const expected = { x: decodeURIComponent(value) }
    expect(parseTemplate('f://n/{x}', ['x']).match(`f://n/${value}`)).toEqual(expected)
    expect(parseTemplate('f://n{?x}').match(`f://n?x=${value}`)).toEqual(expected)
    expect(parseTemplate('f://n/{+x}', ['x']).match(`f://n/${value}`)).toEqual(expected)
    for (const start of ['file://', 'f://n', 'f://n?x=']) {
      expect(parseTemplate(`${start}{+x}`).match(start + value)).toEqual(expected)
    }
  })
})

test('a second slash does not make {+path} absolute', () => {
  for (const start of ['docs://', 'docs://handbook/', 'file:///']) {
    expect(() => parseTemplate(`${start}{+path}`).match(`${start}/etc/passwd`)).toThrow('absolute path')
  }
})

describe('a long URI that resembles 5,000 templates', () => {
  const numbers = Array.from({ length: 5000 }, (_, index) => index)
  const uri = `x://a${numbers.map((n) => `/k${n}/`).join('b')}${'c'.repeat(50_000)}`

  test('is matched, or not, without a search for each', () => {
    const find = finder(numbers.map((n) => `x://{+p}/k${n}/{+q}/end`))
    expect(find(uri)).toBeUndefined()
    expect(find(`${uri}/end`).value).toBe('x://{+p}/k1000/{+q}/end')
  })

  test('is refused where each would have to be tried', () => {
    expect(() => finder(numbers.map((n) => `x://{+p}/k${n}/{+q}/end/{r}`))(uri)).toThrow('too many templates')
  })
})

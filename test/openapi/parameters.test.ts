import { describe, expect, test } from 'vitest'
import { BASE, documentOf, mockApi, object, oneOperation, TEXT } from './mock-api.ts'

const VALUES = ['blue', ['blue', 'black'], { R: 100, G: 200 }]
const withParameter = (parameter, path = '/things') =>
  mockApi(oneOperation('get', path, { parameters: [{ name: 'color', schema: {}, ...parameter }] }))

describe('styles', () => {
  test.for([
    ['simple', false, ['blue', 'blue,black', 'R,100,G,200']],
    ['simple', true, ['blue', 'blue,black', 'R=100,G=200']],
    ['label', false, ['.blue', '.blue,black', '.R,100,G,200']],
    ['label', true, ['.blue', '.blue.black', '.R=100.G=200']],
    ['matrix', false, [';color=blue', ';color=blue,black', ';color=R,100,G,200']],
    ['matrix', true, [';color=blue', ';color=blue;color=black', ';R=100;G=200']],
  ])('a path takes %s with explode %s', async ([style, explode, expected]) => {
    const api = await withParameter({ in: 'path', style, explode }, '/things/{color}')
    for (const [index, color] of VALUES.entries()) {
      expect((await api.sent({ color })).url).toBe(`${BASE}/things/${expected[index]}`)
    }
  })

  test.for([
    [undefined, undefined, ['color=blue', 'color=blue&color=black', 'R=100&G=200']],
    ['form', false, ['color=blue', 'color=blue,black', 'color=R,100,G,200']],
    ['spaceDelimited', undefined, ['color=blue', 'color=blue%20black', 'color=R%20100%20G%20200']],
    ['pipeDelimited', undefined, ['color=blue', 'color=blue%7Cblack', 'color=R%7C100%7CG%7C200']],
    ['deepObject', true, ['color=blue', 'color%5B0%5D=blue&color%5B1%5D=black', 'color%5BR%5D=100&color%5BG%5D=200']],
  ])('a query takes %s with explode %s', async ([style, explode, expected]) => {
    const api = await withParameter({ in: 'query', style, explode })
    for (const [index, color] of VALUES.entries()) {
      expect((await api.sent({ color })).url).toBe(`${BASE}/things?${expected[index]}`)
    }
  })

  test('headers and cookies take lists and objects', async () => {
    const header = await withParameter({ in: 'header', explode: true })
    expect((await header.sent({ color: VALUES[2] })).headers.get('color')).toBe('R=100,G=200')
    const cookie = await withParameter({ in: 'cookie' })
    expect((await cookie.sent({ color: ['a; admin=1', 'b'] })).headers.get('cookie')).toBe(
      'color=a%3B%20admin%3D1; color=b',
    )
  })

  test('a parameter with JSON content is sent as JSON', async () => {
    const api = await withParameter({ in: 'query', schema: undefined, content: { 'application/json': { schema: {} } } })
    expect(new URL((await api.sent({ color: { a: [1] } })).url).searchParams.get('color')).toBe('{"a":[1]}')
  })

  test('allowReserved keeps reserved characters, but not those that would end the value', async () => {
    const api = await withParameter({ in: 'query', allowReserved: true })
    expect((await api.sent({ color: 'a/b:c%20&key=x#y+' })).url).toBe(`${BASE}/things?color=a/b:c%20%26key=x%23y%2B`)
  })

  test('false, zero and empty text are sent, null is not, and a 64-bit integer keeps its digits', async () => {
    const api = await withParameter({ in: 'query' })
    const queries = []
    for (const color of [false, 0, '', null, 9007199254740993n]) {
      queries.push(new URL((await api.sent({ color })).url).search)
    }
    expect(queries).toEqual(['?color=false', '?color=0', '?color=', '', '?color=9007199254740993'])
  })
})

describe('the path', () => {
  const files = () => withParameter({ name: 'id', in: 'path', schema: TEXT }, '/files/{id}/raw')

  test.for(['..', '.', '', '../admin', 'a/../../b', '..\\admin', '..;'])('cannot be left by %j', async (id) => {
    expect(await (await files()).refusal({ id })).toMatch(/path/)
  })

  test.for([
    ['a/b?c#d', 'a%2Fb%3Fc%23d'],
    ['%2e%2e', '%252e%252e'],
    ['v1..v2', 'v1..v2'],
    ['@evil.example', '%40evil.example'],
    ['é $&', '%C3%A9%20%24%26'],
  ])('takes %j as one segment', async ([id, segment]) => {
    expect((await (await files()).sent({ id })).url).toBe(`${BASE}/files/${segment}/raw`)
  })

  test("cannot become another operation's", async () => {
    const api = await mockApi(
      documentOf({
        '/notes/{id}': { delete: { operationId: 'op' } },
        '/notes/all': { delete: {} },
        '/notes/new': { get: {} },
      }),
    )
    expect(await api.refusal({ id: 'all' })).toContain('another operation, DELETE /notes/all')
    expect((await api.sent({ id: 'new' })).url).toBe(`${BASE}/notes/new`)
  })

  test('keeps a query that is written into it, and drops a fragment', async () => {
    const api = await withParameter({ in: 'query' }, '/things?action=list#List')
    expect((await api.sent({ color: 'red' })).url).toBe(`${BASE}/things?action=list&color=red`)
    expect(await api.refusal({ color: { action: 'delete' } })).toContain('cannot have the key "action"')
  })
})

describe('arguments', () => {
  test("an operation's parameter replaces its path's", async () => {
    const parameter = (schema) => [{ name: 'n', in: 'query', schema }]
    const api = await mockApi(
      documentOf({ '/a': { parameters: parameter(TEXT), get: { parameters: parameter({ type: 'integer' }) } } }),
    )
    expect(api.input.properties).toEqual({ n: { type: 'integer' } })
  })

  test('a name that model APIs refuse is made plain, and both names work', async () => {
    const api = await withParameter({ name: 'page[size]', in: 'query', schema: { type: 'integer' } })
    expect(api.input.properties).toEqual({ page_size: { title: 'page[size]', type: 'integer' } })
    for (const args of [{ page_size: 5 }, { 'page[size]': 5 }]) {
      expect((await api.sent(args)).url).toBe(`${BASE}/things?page%5Bsize%5D=5`)
    }
  })

  test('a name that every object inherits is absent until it is given', async () => {
    const api = await withParameter({ name: 'constructor', in: 'query' })
    expect((await api.sent({})).url).toBe(`${BASE}/things`)
  })

  test('an unknown one is refused', async () => {
    expect(await (await withParameter({ in: 'query' })).refusal({ colour: 'red' })).toContain('colour')
  })

  test('a header takes no line break', async () => {
    const api = await withParameter({ in: 'header' })
    expect(await api.refusal({ color: 'a\r\nx-admin: 1' })).toContain('line break')
  })

  test('enums complete by themselves, and a source serves every operation with that name', async () => {
    const parameters = [
      { name: 'owner', in: 'query', schema: TEXT },
      { name: 'state', in: 'query', schema: { enum: ['open', 'closed'] } },
    ]
    const requestBody = { content: { 'application/json': { schema: object({ owner: TEXT }) } } }
    const paths = { '/a': { get: { operationId: 'a', parameters }, post: { operationId: 'b', requestBody } } }
    const { client } = await mockApi(documentOf(paths), { complete: { owner: ['ada', 'grace'] } })
    const values = async (name, argument, value) =>
      (await client.complete({ type: 'ref/tool', name }, { name: argument, value })).completion.values
    expect(await values('a', 'state', 'cl')).toEqual(['closed'])
    expect([await values('a', 'owner', 'gr'), await values('b', 'owner', 'ad')]).toEqual([['grace'], ['ada']])
  })
})

import { describe, expect, test } from 'vitest'
import { BASE, mockApi, object, oneOperation, ref, TEXT, withBody } from './mock-api.ts'

const JSON_TYPE = 'application/json'
const FORM = 'application/x-www-form-urlencoded'
const FILE = { type: 'string', format: 'binary' }
const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff, 0x0d, 0x0a])

const posting = (type, schema, { schemas, ...more } = {}) =>
  mockApi(oneOperation('post', '/things', withBody(type, schema, more), { components: { schemas } }))

describe('JSON', () => {
  test('fields are flat arguments, and a 64-bit integer keeps its digits', async () => {
    const api = await posting(JSON_TYPE, object({ name: TEXT, id: { type: 'integer', format: 'int64' } }))
    const request = await api.sent({ name: 'a', id: 9007199254740993n })
    expect(request.headers.get('content-type')).toBe(JSON_TYPE)
    expect(await request.text()).toBe('{"name":"a","id":9007199254740993}')
  })

  test('a name in both the path and the body is two arguments', async () => {
    const api = await mockApi(oneOperation('put', '/things/{id}', withBody(JSON_TYPE, object({ id: TEXT }))))
    const request = await api.sent({ id: 'old', body_id: 'new' })
    expect([request.url, await request.json()]).toEqual([`${BASE}/things/old`, { id: 'new' }])
  })

  test.for([
    [{ type: 'array', items: TEXT }, ['a']],
    [TEXT, 'a'],
    [{ type: 'object' }, { any: 1 }],
    [{ oneOf: [object({ a: TEXT }), { type: 'array' }] }, [1]],
  ])('%j is the one argument "body"', async ([schema, body]) => {
    expect(await (await (await posting(JSON_TYPE, schema)).sent({ body })).json()).toEqual(body)
  })

  test('allOf is merged, and a readOnly field is neither listed nor demanded at any depth', async () => {
    const schemas = {
      Id: { type: 'integer', readOnly: true },
      Base: object({ id: ref('Id'), name: TEXT }, { additionalProperties: false }),
      Pet: { allOf: [ref('Base'), object({ owner: ref('Owner') }), { required: ['id', 'name'] }] },
      Owner: { allOf: [ref('Base')], required: ['id'] },
    }
    const api = await posting(JSON_TYPE, ref('Pet'), { schemas })
    expect([Object.keys(api.input.properties), api.input.required]).toEqual([['name', 'owner'], ['name']])
    const pet = { name: 'Rex', owner: { name: 'Ada' } }
    expect(await (await api.sent(pet)).json()).toEqual(pet)
  })

  test('a union of objects has the fields of all, also where subtypes include their parent', async () => {
    const schemas = {
      Pet: object({ kind: TEXT }, { required: ['kind'], oneOf: [ref('Cat'), ref('Dog')] }),
      Cat: { allOf: [ref('Pet'), object({ lives: { type: 'integer' } })] },
      Dog: { allOf: [ref('Pet'), object({ bark: TEXT }, { required: ['bark'] })] },
    }
    const api = await posting(JSON_TYPE, ref('Pet'), { schemas })
    expect([Object.keys(api.input.properties), api.input.required]).toEqual([['kind', 'lives', 'bark'], ['kind']])
    const nested = await posting(JSON_TYPE, object({ pet: ref('Pet') }), { schemas })
    const args = { pet: { kind: 'dog', bark: 'loud' } }
    expect(await (await nested.sent(args)).json()).toEqual(args)
  })

  test('a nullable enum takes null', async () => {
    const api = await posting(JSON_TYPE, object({ state: { type: 'string', enum: ['on'], nullable: true } }))
    expect(api.input.properties.state).toEqual({ type: ['string', 'null'], enum: ['on', null] })
    expect(await (await api.sent({ state: null })).text()).toBe('{"state":null}')
  })

  test('a merge patch sends null at any depth, and needs no field', async () => {
    const type = 'application/merge-patch+json'
    const api = await posting(type, object({ name: TEXT, a: TEXT, b: object({ c: TEXT }) }, { required: ['name'] }))
    const request = await api.sent({ a: null, b: { c: null } })
    expect([request.headers.get('content-type'), await request.json()]).toEqual([type, { a: null, b: { c: null } }])
  })

  test('other fields are passed on where the document allows them', async () => {
    const api = await posting(JSON_TYPE, object({ a: TEXT }, { additionalProperties: { type: 'integer' } }))
    expect(await (await api.sent({ a: 'x', b: 1 })).json()).toEqual({ a: 'x', b: 1 })
    expect(await api.refusal({ b: 'x' })).toContain('b')
  })

  test('an optional body is left out, or else is whole', async () => {
    const content = { [JSON_TYPE]: { schema: object({ a: TEXT, b: TEXT }, { required: ['a'] }) } }
    const api = await mockApi(oneOperation('post', '/things', { requestBody: { content } }))
    expect((await api.sent({})).body).toBe(null)
    expect(await api.refusal({ b: 'x' })).toBe('The body also needs: a.')
  })

  test('is preferred to other types, and is what a range of types gets', async () => {
    const schema = object({ a: TEXT })
    for (const content of [{ 'application/xml': { schema }, [JSON_TYPE]: { schema } }, { '*/*': { schema } }]) {
      const api = await mockApi(oneOperation('post', '/things', { requestBody: { content } }))
      expect((await api.sent({ a: 'x' })).headers.get('content-type')).toBe(JSON_TYPE)
    }
  })
})

test('a form is sent as one, each field in its own encoding', async () => {
  const encoding = { items: { style: 'deepObject', explode: true }, csv: { explode: false } }
  const api = await posting(FORM, object({ name: TEXT, tags: {}, csv: {}, json: {}, items: {} }), { encoding })
  const request = await api.sent({ name: 'a&b c', tags: [1, 2], csv: [1, 2], json: { a: 1 }, items: [{ price: 'p' }] })
  expect(request.headers.get('content-type')).toBe(FORM)
  expect([...(await request.formData())]).toEqual([
    ['name', 'a&b c'],
    ['tags', '1'],
    ['tags', '2'],
    ['csv', '1,2'],
    ['json', '{"a":1}'],
    ['items[0][price]', 'p'],
  ])
})

test('multipart carries text, JSON and files', async () => {
  const schema = object({ note: TEXT, about: { type: 'object' }, photo: FILE, more: { type: 'array', items: FILE } })
  const api = await posting('multipart/form-data', schema, { encoding: { photo: { contentType: 'image/png' } } })
  const more = ['data:text/csv;name=a%22b.csv,1%2C2']
  const form = await (await api.sent({ note: 'é\n', about: { a: 1 }, photo: PNG.toString('base64'), more })).formData()
  expect([form.get('note'), form.get('about')]).toEqual(['é\n', '{"a":1}'])
  expect([form.get('photo').type, Buffer.from(await form.get('photo').arrayBuffer())]).toEqual(['image/png', PNG])
  expect([form.get('more').name, form.get('more').type, await form.get('more').text()]).toEqual([
    'a"b.csv',
    'text/csv',
    '1,2',
  ])
})

test('text is sent as it is, and bytes from Base64', async () => {
  expect(await (await (await posting('application/xml', object({}))).sent({ body: '<a/>' })).text()).toBe('<a/>')
  const api = await posting('image/png', FILE)
  expect(Buffer.from(await (await api.sent({ body: PNG.toString('base64') })).arrayBuffer())).toEqual(PNG)
  expect(await api.refusal({ body: 'Not Base64!' })).toContain('must be Base64')
})

describe('listed schemas', () => {
  test('follow references through others, and drop what only documents', async () => {
    const schemas = { A: ref('B'), B: { ...TEXT, example: 'x', xml: {}, 'x-go-name': 'B', description: 'Kept.' } }
    const api = await posting(JSON_TYPE, object({ a: ref('A'), b: { ...ref('A'), description: 'Own.' } }), { schemas })
    expect(api.input.properties).toEqual({ a: { ...TEXT, description: 'Kept.' }, b: { ...TEXT, description: 'Own.' } })
  })

  test('keep a circular one under $defs, and check values by it', async () => {
    const schemas = { Node: object({ name: TEXT, next: ref('Node') }) }
    const api = await posting(JSON_TYPE, ref('Node'), { schemas })
    expect(Object.keys(api.input.$defs)).toEqual(['Node'])
    const list = { next: { next: { name: 'c' } } }
    expect(await (await api.sent(list)).json()).toEqual(list)
    expect(await api.refusal({ next: { next: { name: {} } } })).toContain('next.next.name')
  })

  test('take a document whose references have been replaced by cycles of objects', async () => {
    const node = object({ name: TEXT })
    node.properties.next = node
    expect(await (await (await posting(JSON_TYPE, node)).sent({ next: { next: {} } })).json()).toEqual({
      next: { next: {} },
    })
  })

  test.for([40, 5000])('stay small where each of %i schemas uses the next twice', async (count) => {
    const level = (index) => (index + 1 < count ? object({ a: ref(index + 1), b: ref(index + 1) }) : TEXT)
    const schemas = Object.fromEntries(Array.from({ length: count }, (_, index) => [index, level(index)]))
    const api = await posting(JSON_TYPE, ref(0), { schemas })
    expect(JSON.stringify(api.input).length).toBeLessThan(150_000)
    expect(await (await api.sent({ a: { b: {} } })).json()).toEqual({ a: { b: {} } })
  })

  test.for([
    ['fields', (next) => object({ next })],
    ['references', (next) => next],
  ])('may form a chain of 10,000 %s', async ([, link]) => {
    const chain = Array.from({ length: 10_000 }, (_, index) => [index, link(ref(index + 1))])
    const api = await posting(JSON_TYPE, ref(0), {
      schemas: { ...Object.fromEntries(chain), 10000: object({ next: {} }) },
    })
    expect(await (await api.sent({ next: { next: {} } })).json()).toEqual({ next: { next: {} } })
  })

  test.for([
    [{ type: 'string', pattern: '(?i)^abc\\Z' }, 'ABC'],
    [{ type: 'string', enum: [1, true] }, '1'],
    [{ type: 'int', required: true }, 1],
    [{ type: 'string', format: 'int-or-string' }, 80],
    [{ type: 'array', items: TEXT, enum: ['a'] }, ['a']],
    [{ oneOf: [object({ a: TEXT }), object({ b: TEXT })] }, { a: 'x' }],
  ])('forgive %j', async ([schema, value]) => {
    const api = await posting(JSON_TYPE, object({ value: schema }))
    expect(await (await api.sent({ value })).json()).toEqual({ value })
  })
})

describe('what is written out flat has a limit', () => {
  const many = Array(20_000).fill('a')

  test.for(['multipart/form-data', 'application/x-www-form-urlencoded'])(
    'in a %s body, but not as JSON',
    async (type) => {
      const api = await mockApi(oneOperation('post', '/a', withBody(type, object({ value: {} }))))
      expect(await api.refusal({ value: many })).toContain('The body has more than 10,000 values')
      expect(JSON.parse((await (await api.sent({ value: { many } })).formData()).get('value'))).toEqual({ many })
    },
  )

  test('in a query, also where one long name would be repeated', async () => {
    const parameters = [{ name: 'q', in: 'query', style: 'deepObject', schema: {} }]
    const api = await mockApi(oneOperation('get', '/a', { parameters }))
    expect(await api.refusal({ q: { many } })).toContain('"q" has more than')
    expect(await api.refusal({ q: { ['k'.repeat(100_000)]: many.slice(0, 100) } })).toContain('"q" has more than')
  })
})

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Registry } from 'pipit-mcp'
import { openapi } from 'pipit-mcp/openapi'
import { afterAll, describe, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { BASE, clientFor, documentOf, listening, mockApi, object, oneOperation, ref, withBody } from './mock-api.ts'

const folder = mkdtempSync(join(tmpdir(), 'pipit-openapi-'))
afterAll(() => rmSync(folder, { recursive: true }))

function saved(name, text) {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

const simple = oneOperation('get', '/a')
const namesOf = async (document) => (await mockApi(document)).tools.map(({ name }) => name)

describe('a document', () => {
  test('is JSON or YAML in a file, also with a byte order mark and CRLF', async () => {
    const files = [
      saved('a.json', `\ufeff${JSON.stringify(simple)}`),
      saved('a.yaml', `\ufeff${stringify(simple).replaceAll('\n', '\r\n')}`),
      saved('cr.yaml', stringify(simple).replaceAll('\n', '\r')),
      pathToFileURL(saved('spec', JSON.stringify(simple))),
    ]
    for (const file of files) expect(await namesOf(file)).toEqual(['op'])
  })

  test("keeps YAML's merges, dates and large integers", async () => {
    const text = `swagger: 2.0
host: api.example
x-base: &base { in: query, type: string }
paths:
  /a:
    get:
      parameters:
        - { <<: *base, name: day, enum: [2024-01-31] }
        - { in: query, name: id, type: integer, minimum: 1, maximum: 9223372036854775807 }`
    expect((await mockApi(saved('b.yml', text))).input.properties).toEqual({
      day: { type: 'string', enum: ['2024-01-31'] },
      id: { type: 'integer', minimum: 1, maximum: 9223372036854775807n },
    })
  })

  test('at a URL has servers relative to it, and gets headers only if baseUrl is there', async () => {
    const seen = []
    const origin = await listening(({ url, headers }, response) => {
      seen.push(`${url} ${headers['x-key']}`)
      response.end(JSON.stringify({ ...simple, servers: [{ url: '../v2' }] }))
    })
    const headers = { 'x-key': 'k' }
    await clientFor(await openapi(`${origin}/docs/spec`, { headers })).callTool('op')
    await (await openapi(`${origin}/docs/spec`, { headers, baseUrl: origin })).close()
    expect(seen).toEqual(['/docs/spec undefined', '/v2/a k', '/docs/spec k'])
  })

  test.for([
    ['c.json', '{\n  "openapi": "3.0.0",\n  "paths": {,}\n}', /c\.json.*line 3, column 13/],
    ['d.json', '{\n  "openapi": "3.0.0",\n  "paths": nothing, "info": {}\n}', /d\.json.*line 3/],
    ['c.yaml', 'openapi: 3.0.0\npaths:\n  /a: [\nx: 1', /c\.yaml.*line 4/],
    ['d.yaml', '', /d\.yaml is not an OpenAPI document/],
    ['e.yaml', 'openapi: 4.0.0', /has the version 4\.0\.0/],
    ['f.yaml', 'openapi: 3.0.0\npaths: []', /"paths" that is not an object/],
  ])('that is broken names its place: %s', async ([name, text, message]) => {
    await expect(openapi(saved(name, text))).rejects.toThrow(message)
  })
})

test('a broken operation is reported once and left out, and nothing is fetched for it', async () => {
  const post = (schema) => ({ post: withBody('application/json', object({ a: schema })) })
  const schemas = { Loop: object({ self: ref('Loop'), bad: ref('Gone') }) }
  const api = await mockApi(
    documentOf(
      {
        '/good': { get: { responses: { 200: { $ref: 'elsewhere.yaml' } } } },
        '/remote': post({ $ref: 'https://other.example/a.json' }),
        '/deep': post(ref('Loop')),
        '/again': post(ref('Loop')),
        '/nameless': { get: { parameters: [{ in: 'query' }] } },
      },
      { components: { schemas } },
    ),
  )
  for (const _ of [1, 2]) expect((await api.client.listTools()).tools.map(({ name }) => name)).toEqual(['get_good'])
  expect(api.errors.map(({ message }) => message)).toEqual([
    expect.stringMatching(/POST \/remote .* left out.*nothing is fetched/),
    expect.stringMatching(/POST \/deep .*Gone" leads nowhere/),
    expect.stringMatching(/POST \/again .*Gone" leads nowhere/),
    expect.stringMatching(/GET \/nameless .*parameters\[0] needs a "name"/),
  ])
  expect([api.provider.problems.length, api.requests]).toEqual([4, []])
})

describe('tools', () => {
  test('have valid, unique names that do not depend on their order', async () => {
    const long = 'x'.repeat(70)
    const ids = ['repos/get', 'a_b', 'a.b', 'same', 'same', `${long}1`, `${long}2`, undefined, '一覧', 'créer']
    const entries = ids.map((operationId, index) => [`/p${index}/{id}`, { get: { operationId } }])
    const names = await namesOf(documentOf(Object.fromEntries(entries)))
    expect(new Set(names.filter((name) => /^[\w-]{1,64}$/.test(name))).size).toBe(ids.length)
    expect([0, 1, 7, 8, 9].map((index) => names[index])).toEqual([
      'repos_get',
      'a_b',
      'get_p7_id',
      'get_p8_id',
      'creer',
    ])
    expect(await namesOf(documentOf(Object.fromEntries(entries.toReversed())))).toEqual(names.toReversed())
  })

  test('have hints from their method', async () => {
    const { tools } = await mockApi(documentOf({ '/a': { get: {}, post: {}, delete: {} } }))
    expect(tools.map(({ annotations }) => annotations)).toEqual([
      { readOnlyHint: true },
      { readOnlyHint: false },
      { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
    ])
  })

  test('that clash with others throw when they are mounted', async () => {
    const provider = await openapi(simple)
    expect(() => new Registry('a', '1').tool('op', {}, () => '').mount(provider)).toThrow('declared already')
  })
})

describe('servers', () => {
  const variables = { region: { default: 'us' }, port: { default: 8443 } }
  const regional = oneOperation('get', '/a', {}, { servers: [{ url: 'https://{region}.example:{port}/', variables }] })
  const urlOf = async (document, options) => (await (await mockApi(document, options)).sent()).url

  test('take their variables from the options, or else their defaults', async () => {
    expect(await urlOf(regional)).toBe('https://us.example:8443/a')
    expect(await urlOf(regional, { serverVariables: { region: 'eu' } })).toBe('https://eu.example:8443/a')
  })

  test("of an operation come before the document's, and baseUrl replaces all", async () => {
    const document = oneOperation('get', '/a', { servers: [{ url: 'https://uploads.example' }] })
    expect(await urlOf(document)).toBe('https://uploads.example/a')
    expect(await urlOf(document, { baseUrl: `${BASE}/?v=2` })).toBe(`${BASE}/a?v=2`)
  })

  test('that are relative need a baseUrl', async () => {
    await expect(openapi({ ...simple, servers: [{ url: '/v3' }] })).rejects.toThrow(/Give "baseUrl", such as .*\/v3/)
  })
})

test('version 2.0 has its host, collection formats, bodies, files and keys', async () => {
  const list = (name, collectionFormat) => ({ name, in: 'query', type: 'array', items: {}, collectionFormat })
  const api = await mockApi(
    {
      swagger: '2.0',
      host: 'api.example',
      basePath: '/v1',
      schemes: ['http', 'https'],
      securityDefinitions: { basic: { type: 'basic' } },
      definitions: { Pet: object({ tag: { type: 'string', 'x-nullable': true } }) },
      paths: {
        '/a': {
          get: { parameters: [list('a'), list('b', 'multi'), list('c', 'tsv')] },
          put: { parameters: [{ name: 'pet', in: 'body', schema: { $ref: '#/definitions/Pet' } }] },
          post: { parameters: [{ name: 'file', in: 'formData', type: 'file', required: true }] },
        },
      },
    },
    { credentials: { basic: 'a:b' } },
  )
  const got = await api.sent({ a: [1, 2], b: [1, 2], c: [1, 2] }, 'get_a')
  expect([got.url, got.headers.get('authorization')]).toEqual([`${BASE}/a?a=1,2&b=1&b=2&c=1%092`, 'Basic YTpi'])
  expect(await (await api.sent({ tag: null }, 'put_a')).json()).toEqual({ tag: null })
  expect(await (await (await api.sent({ file: btoa('hi') }, 'post_a')).formData()).get('file').text()).toBe('hi')
})

test.for([
  [{ baseURL: BASE }, 'Did you mean "baseUrl"'],
  [{ baseUrl: 'api.example' }, 'must start with http'],
  [{ baseUrl: 'https://me:pw@api.example' }, 'user name or password'],
  [{ headers: { a: 'b\nc' } }, 'the header "a"'],
  [{ timeoutMs: 0 }, '"timeoutMs" must be'],
  [{ credentials: { bearer: 'x' } }, 'credentials.bearer names no parameter or security scheme'],
  [{ complete: { owner: [] } }, 'complete.owner names no argument'],
  [{ serverVariables: { region: 'eu' } }, 'serverVariables.region names no server variable'],
])('the options %j are refused', async ([options, message]) => {
  await expect(openapi(simple, options)).rejects.toThrow(message)
})

test('a key that YAML has twice is refused with its place, since one operation would be lost', async () => {
  const fetch = async () => new Response('openapi: 3.0.0\npaths:\n  /a: {}\n  /a: {}\n')
  await expect(openapi(`${BASE}/api.yaml`, { fetch })).rejects.toThrow('line 4, column 3: "/a" is given twice')
})

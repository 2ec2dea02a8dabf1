// Every document of @readme/oas-examples, with the requests that swagger-client builds as the reference.
import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { openapi } from 'pipit-mcp/openapi'
import SwaggerClient from 'swagger-client'
import { expect, test } from 'vitest'
import { mockApi } from './mock-api.ts'

const ROOT = dirname(createRequire(import.meta.url).resolve('@readme/oas-examples/package.json'))
const documents = (extension) =>
  readdirSync(ROOT, { recursive: true }).filter((file) => new RegExp(`^\\d.*\\.${extension}$`).test(file))
const baseUrl = 'https://api.example'
const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch']

/** Where swagger-client differs from the specification (3.0.4 and 3.1.1), which is followed here. */
const DIFFERENCES = [
  // A list in a multipart body is one part for each member. swagger-client joins the members with commas.
  'put /anything/multipart-formdata',
  'post /anything/form-data',
  // Without `explode`, a label's members are joined with commas, as in RFC 6570. swagger-client uses dots.
  'get /anything/path/label/{primitive}/{array}/{object}',
  // An object's members are joined with the style's delimiter. swagger-client uses commas.
  'get /anything/query/spaceDelimited',
  'get /anything/query/pipeDelimited',
  'post /anything/form-data/spaceDelimited',
  'post /anything/form-data/pipeDelimited',
  // The specification leaves a list in `deepObject` undefined. It is indexed here, as Stripe needs.
  'post /anything/form-data/deepObject',
]

const word = fc.string({ unit: fc.constantFrom(...'abcXYZ019 &=/?#%+é'), minLength: 1, maxLength: 6 })
const FORMATS = { date: '2024-02-29', 'date-time': '2024-02-29T12:00:00Z', binary: 'aGk=' }

/** Values for a schema whose references are resolved. It heeds only types, so the tool may refuse some. */
function valuesOf(schema = {}, depth = 0) {
  const type = [schema.type].flat()[0]
  if (schema.enum?.some(Boolean) && type !== 'array') return fc.constantFrom(...schema.enum.filter(Boolean))
  if (type === 'file') return fc.constant(FORMATS.binary)
  if (FORMATS[schema.format]) return fc.constant(FORMATS[schema.format])
  if (schema.oneOf ?? schema.anyOf) return valuesOf((schema.oneOf ?? schema.anyOf)[0], depth + 1)
  if (type === 'integer' || type === 'number') return fc.integer({ min: 1, max: 10 })
  if (type === 'boolean') return fc.constant(true)
  if (type === 'array') return fc.array(valuesOf(schema.items, depth + 1), { minLength: 2, maxLength: 2 })
  if (type !== 'object' && !schema.properties) return word
  const fields = Object.entries(schema.properties ?? { key: {} }).filter(([, field]) => !field.readOnly && depth < 3)
  return fc.record(Object.fromEntries(fields.map(([name, field]) => [name, valuesOf(field, depth + 1)])), {
    noNullPrototype: true,
  })
}

/** swagger-client sends the text that it is given for a file, and a tool's argument is Base64. */
const fieldOf = async ([name, value]) => [name, typeof value === 'string' ? value : btoa(await value.text())]

/** The request that swagger-client would hand to `fetch`. It leaves the writing of JSON to its caller. */
function requestOf({ url, method, headers, body }) {
  const isJson = /json/.test(headers['Content-Type']) || body?.constructor === Object || Array.isArray(body)
  if (body instanceof FormData) delete headers['Content-Type']
  const written = /GET|HEAD/.test(method) ? undefined : isJson ? JSON.stringify(body) : body
  return new Request(url, { method, headers, body: written })
}

/** Requests are compared as a server reads them, since either side may escape more than it has to. */
async function meaningOf(request, headerNames) {
  const { pathname, searchParams } = new URL(request.url)
  const isForm = /urlencoded|multipart/.test(request.headers.get('content-type'))
  const text = isForm ? undefined : await request.text()
  return {
    method: request.method,
    path: pathname.split('/').map(decodeURIComponent),
    query: [...searchParams].sort(),
    headers: headerNames.map((name) => request.headers.get(name)),
    body: isForm ? await Promise.all([...(await request.formData())].sort().map(fieldOf)) : text && JSON.parse(text),
  }
}

/** One call of an operation, in the words of the tool and in those of swagger-client. */
function seededCall(operation, input, seed) {
  const sample = (schema) => fc.sample(valuesOf(schema), { seed: seed++, numRuns: 1 })[0]
  const names = new Set(Object.keys(input.properties))
  const call = { args: {}, parameters: {}, headerNames: [] }
  const give = (name, location, value) => {
    const titled = [...names].find((one) => input.properties[one].title === name)
    const argument = [name, `${location}_${name}`, titled].find((one) => names.has(one))
    if (names.delete(argument)) call.args[argument] = value
    return argument !== undefined
  }
  const giveBody = (value) => {
    const isWhole = names.size === 1 && names.has('body') && value?.body === undefined
    if (isWhole || typeof value !== 'object') return give('body', 'request', value) ? value : undefined
    return Object.fromEntries(Object.entries(value).filter(([name, field]) => give(name, 'body', field)))
  }
  const parameters = (operation.parameters ?? []).toSorted((one, other) => (other.in === 'path') - (one.in === 'path'))
  for (const parameter of parameters) {
    const { name, in: location, schema = Object.values(parameter.content ?? {})[0]?.schema ?? parameter } = parameter
    const value = sample(schema)
    if (location === 'body') call.parameters[name] = giveBody(value)
    else if (give(name, location === 'formData' ? 'body' : location, value)) {
      call.parameters[`${location}.${name}`] = call.parameters[name] = value
      if (location === 'header') call.headerNames.push(name)
    }
  }
  const content = operation.requestBody?.content ?? {}
  const type = Object.keys(content).find((one) => /json|form/.test(one))
  return { ...call, requestContentType: type, requestBody: type && giveBody(sample(content[type].schema)) }
}

test('each document loads, in JSON and in YAML, with all its operations', async () => {
  const problems = new Set()
  const files = [...documents('json'), ...documents('yaml')]
  for (const file of files) {
    const provider = await openapi(join(ROOT, file), { baseUrl })
    for (const { message } of provider.problems) problems.add(message.split('left out. ')[1])
  }
  expect(files.length).toBeGreaterThan(100)
  expect([...problems]).toEqual([])
}, 120_000)

test('seeded arguments give the requests that swagger-client builds', async () => {
  let compared = 0
  for (const file of documents('json')) {
    const document = JSON.parse(readFileSync(join(ROOT, file), 'utf8'))
    // A path that refers to another would share its operation's id.
    for (const path in document.paths) if (document.paths[path].$ref) delete document.paths[path]
    const places = Object.entries(document.paths ?? {}).flatMap(([path, item]) =>
      METHODS.filter((method) => path.startsWith('/') && item[method]).map((method) => [path, method]),
    )
    for (const [index, [path, method]] of places.entries()) document.paths[path][method].operationId = `op${index}`
    const api = await mockApi(document, { baseUrl })
    const refuseToFetch = () => Promise.reject(new Error('Nothing is fetched.'))
    const { spec } = await SwaggerClient.resolve({ spec: structuredClone(document), requestInterceptor: refuseToFetch })
    Object.assign(spec, { host: 'api.example', basePath: '/', schemes: ['https'] })

    for (const [index, [path, method]] of places.entries()) {
      const operationId = `op${index}`
      const { inputSchema } = api.tools.find(({ name }) => name === operationId)
      const { args, headerNames, ...given } = seededCall(spec.paths[path][method], inputSchema, index + 1)
      if ((await api.call(args, operationId)).isError) continue
      for (const holder of [spec.paths[path][method], spec.paths[path]]) holder.servers = [{ url: baseUrl }]
      const built = SwaggerClient.buildRequest({ spec, operationId, ...given })
      const theirs = await meaningOf(requestOf(built), headerNames).catch(String)
      const ours = await meaningOf(api.requests.at(-1), headerNames).catch(String)
      if (DIFFERENCES.includes(`${method} ${path}`)) expect(ours, path).not.toEqual(theirs)
      else expect(ours, `${file}: ${method} ${path}`).toEqual(theirs)
      compared++
    }
  }
  expect(compared).toBeGreaterThan(590)
}, 120_000)

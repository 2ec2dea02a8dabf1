import fc from 'fast-check'
import { Client, Registry } from 'pipit-mcp'
import { openapi } from 'pipit-mcp/openapi'
import { expect, test } from 'vitest'
import { BASE, object, oneOperation, ref, TEXT, withBody } from '../openapi/mock-api.ts'
import { editJson, jsonEdits } from './mutations.ts'
import { runs } from './runs.ts'

const parameter = (name, location, more) => ({ name, in: location, schema: {}, ...more })
const DOCUMENT = oneOperation(
  'post',
  '/notes/{id}/copies',
  {
    parameters: [parameter('id', 'path'), parameter('q', 'query'), parameter('h', 'header'), parameter('c', 'cookie')],
    ...withBody('application/json', { allOf: [ref('Note'), { required: ['text'] }] }),
  },
  {
    components: {
      schemas: { Note: object({ text: TEXT, replies: { type: 'array', items: ref('Note') } }) },
      securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'key' } },
    },
  },
)

test('a damaged document is refused by name, or else gives tools that can be listed', () =>
  fc.assert(
    fc.asyncProperty(jsonEdits, async (edits) => {
      const api = await openapi(editJson(DOCUMENT, edits), { baseUrl: BASE }).catch((error) => error)
      if (api instanceof Error) return void expect(api.message).toMatch(/^openapi\(\): /)
      const client = new Client(new Registry('api', '1', { onError() {} }).mount(api))
      expect((await client.listTools()).tools).toHaveLength(api.declared('tool').length)
      await client.close()
    }),
    runs(300),
  ))

test('no argument changes the host, the path or the credentials', async () => {
  const [requests, errors] = [[], []]
  const fetch = async (url, init) => requests.push(new Request(url, init)) && new Response('Done.')
  const api = await openapi(DOCUMENT, { fetch, credentials: { key: 'ours' } })
  const client = new Client(new Registry('api', '1', { onError: (error) => errors.push(error) }).mount(api))
  const pieces = ['.', '..', '/', '\\', '%2e', '?', '#', '&', 'key', '=', '\r\n', ';', '@', 'é', ' ', '\t']
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 4 })
  const value = fc.oneof(text, fc.array(text), fc.dictionary(text, text), fc.jsonValue({ maxDepth: 2 }))
  const args = fc.record({ id: value, q: value, h: value, c: value, text }, { requiredKeys: ['id', 'text'] })
  await fc.assert(
    fc.asyncProperty(args, async (given) => void (await client.callTool('op', given))),
    runs(500),
  )
  await client.close()
  expect([errors, requests.length > 100]).toEqual([[], true])
  for (const { url } of requests) {
    expect(url).toMatch(/^https:\/\/api\.example\/v1\/notes\/[^/]+\/copies\?[^#]*$/)
    expect(new URL(url).searchParams.getAll('key')).toEqual(['ours'])
  }
})

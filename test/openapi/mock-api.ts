// An API behind a mock `fetch`, or on a loopback server, with a client for its tools.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { Client, Registry } from 'pipit-mcp'
import { openapi } from 'pipit-mcp/openapi'
import { onTestFinished } from 'vitest'

export const BASE = 'https://api.example/v1'

export const documentOf = (paths, rest = {}) => ({
  openapi: '3.0.3',
  info: { title: 'Test', version: '1' },
  servers: [{ url: BASE }],
  paths,
  ...rest,
})

/** A document with one operation, whose tool is `op`. */
export const oneOperation = (method, path, operation = {}, rest = {}) =>
  documentOf({ [path]: { [method]: { operationId: 'op', ...operation } } }, rest)

export const withBody = (mediaType, schema, more = {}) => ({
  requestBody: { required: true, content: { [mediaType]: { schema, ...more } } },
})

export const TEXT = { type: 'string' }
export const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
export const ref = (name) => ({ $ref: `#/components/schemas/${name}` })

export function clientFor(provider, errors = []) {
  const registry = new Registry('api', '1', { onError: (error) => errors.push(error) }).mount(provider)
  const client = new Client(registry)
  onTestFinished(() => client.close().then(() => registry.close()))
  return client
}

export async function mockApi(document, { answer = () => Response.json({}), ...options } = {}) {
  const [requests, errors] = [[], []]
  const fetch = async (url, init) => {
    requests.push(new Request(url, init))
    return answer(requests.at(-1), requests.length)
  }
  const provider = await openapi(document, { fetch, ...options })
  const client = clientFor(provider, errors)
  const call = (args = {}, name = 'op') => client.callTool(name, args)
  return {
    provider,
    client,
    requests,
    errors,
    call,
    tools: provider.declared('tool').map(({ entry }) => entry),
    input: provider.declared('tool')[0]?.entry.inputSchema,
    /** The request that a call sends. */
    async sent(args, name) {
      const result = await call(args, name)
      if (result.isError) throw new Error(result.content[0].text)
      return requests.at(-1)
    },
    /** The message of a call that must fail before anything is sent. */
    async refusal(args, name) {
      const count = requests.length
      const result = await call(args, name)
      if (!result.isError || requests.length > count) throw new Error(`It was sent to ${requests.at(-1).url}.`)
      return result.content[0].text
    },
  }
}

export async function listening(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return `http://127.0.0.1:${server.address().port}`
}

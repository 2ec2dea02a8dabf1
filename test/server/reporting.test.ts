// What an author learns of each request, and which of their errors a caller learns.
import { readFile } from 'node:fs/promises'
import { Client, Registry, ToolError } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { http, modern, served } from '../support/raw-http.ts'

const throwing = (error) => () => {
  throw error
}

test('log gets one record for each request, refusals included, with no argument or credential in it', async () => {
  const records = []
  const registry = new Registry('test', '1', { log: (record) => records.push(record) })
    .tool('echo', { input: z.object({ word: z.string() }) }, ({ word }) => word)
    .tool('fail', {}, throwing(new ToolError('secret')))
    .tool('admin', { scopes: ['admin'] }, () => '')
    .tool('ask', {}, (_, ex) => ex.ask('sure', { message: 'secret' }))
    .resource('user://{id}', {}, () => '')
  const authenticate = (request) =>
    request.header('authorization') === 'Bearer secret' ? { subject: 'a1', scopes: [] } : 'invalid'
  const { url } = await served(registry, { auth: { authenticate } })
  const headers = { authorization: 'Bearer secret' }
  const send = (method, params) => modern(`${url}?key=secret`, method, params, { headers })

  await send('tools/call', { name: 'echo', arguments: { word: 'secret' } })
  for (const name of ['fail', 'ask', 'admin', 'secret']) await send('tools/call', { name })
  await send('resources/read', { uri: 'user://secret' })
  await send('secret')
  await modern(url, 'tools/list', {}, { headers: { authorization: 'Bearer secret-but-wrong' } })
  await http(url, { headers, body: '{"secret' })
  await http(url, { headers: { host: 'secret.example' }, body: {} })

  expect(
    records.map(({ method, item, caller, outcome, code, status }) => [method, item, caller, outcome, code, status]),
  ).toEqual([
    ['tools/call', 'echo', 'a1', 'ok', undefined, undefined],
    ['tools/call', 'fail', 'a1', 'tool-error', undefined, undefined],
    ['tools/call', 'ask', 'a1', 'asked', undefined, undefined],
    ['tools/call', 'admin', 'a1', 'error', 403, 403],
    ['tools/call', undefined, 'a1', 'error', -32602, undefined],
    ['resources/read', 'user://{id}', 'a1', 'ok', undefined, undefined],
    [undefined, undefined, 'a1', 'error', -32601, undefined],
    [undefined, undefined, undefined, 'refused', undefined, 401],
    [undefined, undefined, 'a1', 'refused', -32700, 400],
    [undefined, undefined, undefined, 'refused', -32600, 403],
  ])
  expect(records[0]).toMatchObject({
    remoteAddress: '127.0.0.1',
    revision: '2026-07-28',
    durationMs: expect.any(Number),
  })
  expect(new Date(records[0].time).toISOString()).toBe(records[0].time)
  expect(JSON.stringify(records)).not.toContain('secret')
})

test('a log that throws is reported, and costs the caller nothing', async () => {
  const errors = []
  const options = {
    log: async () => Promise.reject(new Error('Disk full.')),
    onError: (error) => errors.push(error.message),
  }
  await using client = new Client(new Registry('test', '1', options).tool('t', {}, () => 'ok'))
  expect((await client.callTool('t')).content[0].text).toBe('ok')
  await expect.poll(() => errors).toContain('Disk full.')
})

test.each([
  ['a list', ['ENOENT', RangeError, /find a match/]],
  ['a function', (error) => !(error instanceof TypeError)],
])('expose, as %s, says which errors are for the caller, in a mounted registry too', async (_form, expose) => {
  const inner = new Registry('inner', '1', { expose })
    .tool('code', {}, () => readFile('/no/such/file'))
    .tool('class', {}, throwing(new RangeError('Too far.')))
    .tool('text', {}, throwing(new Error('Could not find a match.')))
    .tool('other', {}, throwing(new TypeError('password')))
  const outer = new Registry('outer', '1', { onError() {} })
    .mount(inner)
    .tool('own', {}, throwing(new RangeError('password')))
  await using client = new Client(outer)
  const texts = await Promise.all(
    ['code', 'class', 'text', 'other', 'own'].map(async (name) => (await client.callTool(name)).content[0].text),
  )
  const masked = expect.stringMatching(/^Internal error/)
  expect(texts).toEqual([expect.stringContaining('ENOENT'), 'Too far.', 'Could not find a match.', masked, masked])
})

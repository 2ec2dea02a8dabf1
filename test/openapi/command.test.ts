import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Client } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { expect, onTestFinished, test } from 'vitest'
import { stringify } from 'yaml'
import { listening, oneOperation } from './mock-api.ts'

const components = { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'key' } } }
const document = oneOperation('get', '/notes/{id}', {}, { servers: [{ url: '/v1' }], components })
const pipit = (...args) => promisify(execFile)(process.execPath, ['dist/cli.js', ...args])

const startApi = () =>
  listening(({ url, headers }, response) =>
    response.end(url === '/openapi.json' ? JSON.stringify(document) : `${url} ${headers['x-team']}`),
  )

function saved(name, text) {
  const folder = mkdtempSync(join(tmpdir(), 'pipit-openapi-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

test('pipit call takes the URL of a document, with headers and credentials', async () => {
  const url = `${await startApi()}/openapi.json`
  const { stdout } = await pipit('call', url, 'op', 'id=7', '-H', 'x-team: a', '--credential', 'key=k')
  expect(stdout.trim()).toBe('/v1/notes/7?key=k a')
})

test('pipit serve takes a YAML file and a base URL', async () => {
  const args = [
    'dist/cli.js',
    'serve',
    saved('api.yaml', stringify(document)),
    '--stdio',
    '--base-url',
    await startApi(),
  ]
  const client = new Client(stdio({ command: process.execPath, args }))
  onTestFinished(() => client.close())
  expect((await client.callTool('op', { id: '7' })).content[0].text).toBe('/notes/7 undefined')
})

test('a JSON file is told from a config file, and a missing base URL names its flag', async () => {
  await expect(pipit('list', saved('api.json', JSON.stringify(document)))).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give --base-url'),
  })
})

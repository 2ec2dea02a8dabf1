// The installed client, as programs that are bundled, run behind a proxy, or compiled strictly use it.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { copyFile, writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { promisify } from 'node:util'
import { build } from 'esbuild'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { INSTALL_MS, REPOSITORY, scratch } from '../support/installed.ts'
import { MODERN, mockServer } from './mock-server.ts'

let folder
beforeAll(async () => {
  folder = await scratch()
}, INSTALL_MS)

const node = async (args, env) =>
  (await promisify(execFile)(process.execPath, args, { cwd: folder, env: { ...process.env, ...env } })).stdout

async function programCalling(target) {
  const file = join(folder, `${crypto.randomUUID()}.mjs`)
  const source = `import { Client } from 'pipit-mcp'
    import { stdio } from 'pipit-mcp/node'
    const client = new Client(${target})
    client.callTool('cwd').then(({ content }) => console.log(content[0].text)).finally(() => client.close())`
  await writeFile(file, source)
  return file
}

test.for([
  ['esm', 'bundle.mjs'],
  ['cjs', 'bundle.cjs'],
])('a stdio client works when esbuild bundles it as %s', async ([format, name]) => {
  const program = { command: process.execPath, args: [join(REPOSITORY, 'test/client/mock-program.js')] }
  const entry = await programCalling(`stdio(${JSON.stringify(program)})`)
  await build({
    entryPoints: [entry],
    outfile: join(folder, name),
    bundle: true,
    platform: 'node',
    format,
    logLevel: 'error',
  })
  expect(await node([name])).toContain(folder)
})

test.skipIf(!process.allowedNodeEnvironmentFlags.has('--use-env-proxy'))(
  'NODE_USE_ENV_PROXY sends requests through the proxy, but for hosts in NO_PROXY (needs Node 24)',
  async () => {
    const mock = await mockServer(MODERN)
    let tunnels = 0
    const proxy = createServer().on('connect', (_, socket) => {
      tunnels++
      socket.write('HTTP/1.1 200 Connection established\r\n\r\n')
      pipeline(socket, connect(mock.server.address().port, '127.0.0.1'), socket, () => {})
    })
    await once(proxy.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void proxy.close())
    const file = await programCalling(JSON.stringify(mock.url))
    const env = { NODE_USE_ENV_PROXY: '1', http_proxy: `http://127.0.0.1:${proxy.address().port}`, NO_PROXY: '' }
    expect(await node([file], { ...env, no_proxy: '127.0.0.1' })).toBe('cwd\n')
    expect(tunnels).toBe(0)
    expect(await node([file], { ...env, no_proxy: '' })).toBe('cwd\n')
    expect(tunnels).toBeGreaterThan(0)
  },
)

test('every optional field accepts undefined under exactOptionalPropertyTypes', async () => {
  await copyFile(new URL('optional-fields.ts.txt', import.meta.url), join(folder, 'optional-fields.mts'))
  const flags = '--ignoreConfig --noEmit --strict --exactOptionalPropertyTypes --skipLibCheck --module nodenext'.split(
    ' ',
  )
  const tsc = join(REPOSITORY, 'node_modules/typescript/bin/tsc')
  expect(await node([tsc, ...flags, 'optional-fields.mts']).catch(({ stdout }) => stdout || 'failed')).toBe('')
})

import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createServer } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Registry } from 'pipit-mcp'
import { nodeHandler } from 'pipit-mcp/node'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { clientOf, failure } from './mock-server.ts'

const run = promisify(execFile)
const folder = mkdtempSync(join(tmpdir(), 'pipit-https-'))
const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')]
const sockets = []
let server

beforeAll(async () => {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost'
  await run('openssl', [...request.split(' '), '-keyout', key, '-out', cert])
  const handler = nodeHandler(new Registry('greeter', '1').tool('greet', {}, () => 'Hello'))
  server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, handler)
  server.on('secureConnection', (socket) => sockets.push(socket.servername))
  await once(server.listen(0, '127.0.0.1'), 'listening')
})

afterAll(() => {
  server.close()
  rmSync(folder, { recursive: true })
})

/** Node learns of a certificate authority only as it starts. The program never closes its client, and must still end. */
async function greetTrusting(headers) {
  const program = `
    import { Client } from 'pipit-mcp'
    const client = new Client('https://127.0.0.1:${server.address().port}/mcp', { headers: ${JSON.stringify(headers)} })
    const greet = () => client.callTool('greet').then(({ content }) => content[0].text, (error) => error.message)
    console.log(await greet(), await greet())`
  const env = { NODE_EXTRA_CA_CERTS: cert }
  return (await run(process.execPath, ['--input-type=module', '-e', program], { env })).stdout
}

test('calls share one secure connection, which names the host', async () => {
  expect(await greetTrusting({ host: 'localhost' })).toBe('Hello Hello\n')
  expect(sockets).toEqual(['localhost'])
})

test('a certificate for another name is refused, each time', async () => {
  expect((await greetTrusting({})).match(/ERR_TLS_CERT_ALTNAME_INVALID/g)).toHaveLength(2)
})

test('a certificate that nobody vouches for is refused', async () => {
  const client = clientOf(`https://127.0.0.1:${server.address().port}/mcp`, { headers: { host: 'localhost' } })
  expect(await failure(client.initialize())).toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('SELF_SIGNED'),
  })
})

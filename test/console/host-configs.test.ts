import { execFileSync } from 'node:child_process'
import { Client, Registry } from 'pipit-mcp'
import { bearer as bearerPolicy } from 'pipit-mcp/auth'
import { stdio } from 'pipit-mcp/node'
import { expect, onTestFinished, test } from 'vitest'
import { configFor } from '../../src/console/browser/dialogs/host-configs.ts'
import { served } from './registries.ts'

const url = 'http://127.0.0.1:3000/mcp'
const text = (host, hasToken = false) => configFor(host, 'Travel Desk', url, hasToken).text
const bearer = (reference: string) => ({ Authorization: `Bearer \${${reference}}` })

test('each host gets its own format', () => {
  expect(JSON.parse(text('VS Code'))).toEqual({ servers: { 'travel-desk': { type: 'http', url } } })
  expect(text('Claude Code')).toBe(`claude mcp add --transport http travel-desk ${url}`)
  expect(JSON.parse(text('Cursor'))).toEqual({ mcpServers: { 'travel-desk': { url } } })
  expect(text('Codex')).toBe(`[mcp_servers.travel-desk]\nurl = "${url}"`)
  expect(JSON.parse(text('Gemini CLI'))).toEqual({ mcpServers: { 'travel-desk': { httpUrl: url } } })
  expect(JSON.parse(text('OpenCode'))).toEqual({ mcp: { servers: { 'travel-desk': { type: 'remote', url } } } })
  expect(JSON.parse(text('Claude Desktop')).mcpServers).toEqual({
    'travel-desk': { command: 'pipit', args: ['serve', url, '--stdio'] },
  })
})

test('a token is referred to in the way of each host', () => {
  const { inputs, servers } = JSON.parse(text('VS Code', true))
  expect(inputs).toMatchObject([{ type: 'promptString', password: true }])
  expect(servers['travel-desk'].headers).toEqual(bearer(`input:${inputs[0].id}`))
  expect(JSON.parse(text('Cursor', true)).mcpServers['travel-desk'].headers).toEqual(bearer('env:MCP_TOKEN'))
  expect(JSON.parse(text('Gemini CLI', true)).mcpServers['travel-desk'].headers).toEqual(bearer('MCP_TOKEN'))
  expect(JSON.parse(text('OpenCode', true)).mcp.servers['travel-desk']).toMatchObject({
    oauth: false,
    headers: { Authorization: 'Bearer {env:MCP_TOKEN}' },
  })
})

test.skipIf(process.platform === 'win32')(
  'a name and a URL reach the shell as one word each, and the token does not',
  () => {
    const odd = `${url}?a=1&b='$HOME'`
    const command = configFor('Claude Code', '--Ada\'s "desk" $HOME', odd, true).text
    const script = `claude() { printf '%s\\n' "$@"; }; MCP_TOKEN=secret; ${command}`
    const words = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trim().split('\n')
    expect(words.slice(4)).toEqual([
      'ada-s-desk-home',
      odd,
      '--scope',
      'project',
      '--header',
      `Authorization: ${bearer('MCP_TOKEN').Authorization}`,
    ])
  },
)

test("the program in Claude Desktop's config reaches the server, with its token", async () => {
  const auth = bearerPolicy({
    verify: (token) => (token === 'YOUR_TOKEN' ? { subject: 'ada', scopes: [] } : undefined),
  })
  const server = await served(
    new Registry('desk', '1').tool('whoami', {}, (_, ex) => ex.principal?.subject),
    { auth },
  )
  const { args } = JSON.parse(configFor('Claude Desktop', 'desk', server.url, true).text).mcpServers.desk
  const client = new Client(stdio({ command: process.execPath, args: ['dist/cli.js', ...args] }))
  onTestFinished(() => client.close())
  expect((await client.callTool('whoami')).content).toEqual([{ type: 'text', text: 'ada' }])
})

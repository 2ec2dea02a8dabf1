import { mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Client } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { gateway } from 'pipit-mcp/proxy'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../fleet/processes.ts'
import { desk } from './desk.js'
import { beside, clientOf, isRunning, jsonOf, namesOf, program, served, statesOf, textOf } from './support.ts'

const DESK = program('desk-stdio.js')

function saved(text, name = 'mcp.json') {
  const path = join(realpathSync(temporaryFolder()), name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text)
  return path
}

test('one client reaches many servers, and closing it ends their processes', async () => {
  const client = new Client(await gateway({ mcpServers: { one: DESK, 'My Café (2)': DESK, 天気: DESK } }))
  const pids = await Promise.all(['one', 'My_Cafe_2', 'server3'].map((prefix) => textOf(client, `${prefix}_pid`)))
  expect(new Set(pids).size).toBe(3)
  expect((await statesOf(client)).map(({ name }) => name)).toEqual(['one', 'My Café (2)', '天気'])
  await client.close()
  expect(pids.filter(isRunning)).toEqual([])
})

test('a file is read as VS Code saves it', async () => {
  const upstream = desk().tool('me', {}, (_, ex) => ex.principal.subject)
  const { url } = await served(upstream, { auth: bearer({ verify: (subject) => ({ subject, scopes: [] }) }) })
  const text = `\uFEFF{
    // The servers of this project.
    "inputs": [{ "type": "promptString", "id": "crm-key" }],
    "servers": {
      "crm": { "type": "http", "url": "${url}", "headers": { "Authorization": "Bearer \${input:crm-key}" }, },
      /* A program. */
      "local": {
        "command": "\${env:NODE}",
        "args": [${JSON.stringify(beside('desk-stdio.js'))},],
        "envFile": "\${workspaceFolder}/.env",
        "env": { "A": "\${PLAIN}", "B": "\${UNSET:-fallback}", "PORT": 80, "GONE": null, "ROOT": "\${workspaceFolder}" },
        "autoApprove": [],
        "disabledTools": ["count"],
      },
      "off": { "command": "\${env:UNSET}", "disabled": true },
    },
  }`
  const path = saved(text.replaceAll('\n', '\r\n'), '.vscode/mcp.json')
  const workspace = dirname(dirname(path))
  writeFileSync(join(workspace, '.env'), 'FROM_FILE="yes"\n')
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a value that looks like a variable stays as it is.
  const env = { NODE: process.execPath, PLAIN: '${NODE} $&', CRM_KEY: 'ada' }
  const client = clientOf(await gateway(path, { env }))
  expect(await textOf(client, 'crm_me')).toBe('ada')
  const seen = await jsonOf(client, 'local_env')
  expect(seen).toMatchObject({
    A: env.PLAIN,
    B: 'fallback',
    PORT: '80',
    FROM_FILE: 'yes',
    ROOT: workspace,
    cwd: workspace,
  })
  expect(Object.keys(seen).filter((name) => ['GONE', 'CRM_KEY', 'VITEST'].includes(name))).toEqual([])
  expect(await namesOf(client)).not.toContain('local_count')
  await expect(client.callTool('local_count')).rejects.toThrow('Unknown tool')
  expect(await statesOf(client)).toHaveLength(2)
})

test('a whole command line in "command" is split, as Cursor does', async () => {
  const command = `"${DESK.command}" "${DESK.args[0]}"`
  expect(await textOf(clientOf(await gateway({ mcpServers: { a: { command } } })), 'a_count')).toBe('1')
})

test.each([
  ['{ "a": { "args": [] } }', /server "a": "command" is missing/],
  ['{ "a": { "comand": "x" } }', /server "a": "comand" is unknown. Did you mean "command"/],
  ['{ "a": { "command": "x", "disable": true } }', /server "a": "disable" .* "disabled"/],
  ['{ "a": { "command": "x", "args": "-y b" } }', /server "a": "args" must be a list/],
  ['{ "a": { "command": "x", "args": [{}] } }', /server "a": "args\[0]" must be a string/],
  ['{ "a": { "command": "x", "env": { "ID": 12345678901234567890 } } }', /"env.ID" is too large/],
  [
    `{ "a": { "command": "x", "env": { "KEY": "\${env:NO_KEY}" } } }`,
    /"env.KEY" needs the environment variable NO_KEY/,
  ],
  ['{ "a": { "command": "x", "envFile": "none.env" } }', /server "a": "envFile" cannot be read/],
  [
    '{ "a": { "url": "crm.example/secret" } }',
    /server "a": "url" must be a URL that starts with http:\/\/ or https:\/\/\.$/,
  ],
  ['{ "a": { "url": "https://crm.example", "command": "x" } }', /"url" cannot go with "command"/],
  ['{ "a": { "url": "https://crm.example", "headers": { "x": "a\\nb" } } }', /server "a": .*header "x"/],
  ['{ "a": { "type": "ws", "url": "ws://crm.example" } }', /server "a": "type" is "ws"/],
  ['{ "a": "npx x" }', /server "a" must be an object/],
  ['{ "a b": { "command": "x" }, "A_b": { "command": "x" } }', /"a b" and "A_b" would both be/],
  ['{ "a": { "command": "x" },\n "a": { "command": "y" } }', /line 2, column 2: "a" is given twice/],
  ['{ "a": { "command": "x" }\n "b": {} }', /line 2, column 2: comma expected/],
  ['{ "a": { "command": "C:\\Users" } }', /Write each backslash twice/],
  ['[]', /needs "mcpServers" or "servers"/],
])('the mistake in %s is named', async (servers, message) => {
  await expect(gateway(saved(`{ "mcpServers": ${servers} }`))).rejects.toThrow(message)
})

test('a missing file, an empty one and an unknown option are refused', async () => {
  await expect(gateway('no-such-config.json')).rejects.toThrow('Cannot read no-such-config.json (ENOENT).')
  await expect(gateway(saved(''))).rejects.toThrow('value expected')
  await expect(gateway({ servers: {} }, { shared: true })).rejects.toThrow('Did you mean "share"?')
})

test('each server can have options and access rules of its own', async () => {
  const server = ({ name }) => (name === 'secret' ? { visible: () => false } : undefined)
  const client = clientOf(await gateway({ mcpServers: { open: DESK, secret: DESK } }, { server }))
  expect((await namesOf(client)).filter((name) => name.endsWith('_pid'))).toEqual(['open_pid'])
})

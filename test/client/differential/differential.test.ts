// Wherever the official client gets a result from a server that bends the protocol, ours gets the same one.
// PIPIT_SEEDS=500 tries more servers.
import { fileURLToPath } from 'node:url'
import { Client as Official } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { Client } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { afterAll, describe, expect, test } from 'vitest'
import { serveBent, serveBentSse } from './bent-http.js'
import { habitsOf } from './bent-server.js'

const SEEDS = Number(process.env.PIPIT_SEEDS ?? 80)
const PROGRAM = fileURLToPath(new URL('bent-program.js', import.meta.url))
const ROOTS = [{ uri: 'file:///project' }]
const REF = { type: 'ref/prompt', name: 'trip' }
const CITY = { name: 'city', value: 'L' }

/** What the server means, however it says it. */
const MEANT = {
  tools: ['echo', 'ask'],
  echo: 'café 🍵',
  progress: [1],
  ask: 'file:///project',
  read: 'café 🍵',
  prompt: 'Hello',
  complete: ['Lima'],
}

async function official(transport) {
  const client = new Official({ name: 'official', version: '1' }, { capabilities: { roots: {} } })
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: ROOTS }))
  // It waits in vain for a response that it has rejected.
  const options = { timeout: 1000 }
  const got = {}
  try {
    await client.connect(transport, options)
    const first = await client.listTools({}, options)
    const last = await client.listTools({ cursor: first.nextCursor }, options)
    got.tools = [...first.tools, ...last.tools].map(({ name }) => name)
    const call = (name, more) =>
      client.callTool({ name, arguments: { text: MEANT.echo } }, undefined, { ...options, ...more })
    got.echo = (await call('echo', { onprogress() {} })).content[0].text
    got.ask = (await call('ask')).content[0].text
    got.read = (await client.readResource({ uri: 'x://a' }, options)).contents[0].text
    got.prompt = (await client.getPrompt({ name: 'trip' }, options)).messages[0].content.text
    got.complete = (await client.complete({ ref: REF, argument: CITY }, options)).completion.values
  } catch {
    // What it got until then is compared.
  }
  await client.close()
  return got
}

async function ours(target) {
  const client = new Client(target, { roots: ROOTS, onError() {} })
  const progress = []
  const onProgress = (step) => progress.push(step.progress)
  try {
    return {
      tools: (await client.listTools()).tools.map(({ name }) => name),
      echo: (await client.callTool('echo', { text: MEANT.echo }, { onProgress })).content[0].text,
      progress,
      ask: (await client.callTool('ask')).content[0].text,
      read: (await client.readResource('x://a')).contents[0].text,
      prompt: (await client.getPrompt('trip')).messages[0].content.text,
      complete: (await client.complete(REF, CITY)).completion.values,
    }
  } finally {
    await client.close()
  }
}

async function overHttp(seed, serve = serveBent, Transport = StreamableHTTPClientTransport) {
  const servers = await Promise.all([serve(habitsOf(seed)), serve(habitsOf(seed))])
  try {
    return await Promise.all([official(new Transport(servers[0].url)), ours(servers[1].url)])
  } finally {
    for (const server of servers) server.close()
  }
}

function overStdio(seed) {
  const program = { command: process.execPath, args: [PROGRAM, String(seed)] }
  return Promise.all([official(new StdioClientTransport(program)), ours(stdio(program))])
}

describe.for([
  ['HTTP', overHttp, SEEDS],
  ['HTTP+SSE', (seed) => overHttp(seed, serveBentSse, SSEClientTransport), SEEDS / 2],
  ['stdio', overStdio, SEEDS / 4],
])('over %s', ([, compare, count]) => {
  let compared = 0
  afterAll(() => expect(compared, 'results that the official client got').toBeGreaterThan(0))

  test.concurrent.for([...Array(Math.ceil(count)).keys()])('the server of seed %i', async (seed) => {
    const habits = JSON.stringify(habitsOf(seed))
    const [theirs, got] = await compare(seed).catch((cause) => Promise.reject(new Error(habits, { cause })))
    compared += Object.keys(theirs).length
    expect(got, habits).toMatchObject(theirs)
    expect(got, habits).toEqual(MEANT)
  })
})

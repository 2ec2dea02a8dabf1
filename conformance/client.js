// The client that the official suite drives. It gets the mock server's URL as its last argument.
import { Client } from 'pipit-mcp'

const url = process.argv.at(-1)
const scenario = process.env.MCP_CONFORMANCE_SCENARIO
const protocolVersion = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}')

async function callEach(client) {
  for (const { name } of (await client.listTools()).tools) await client.callTool(name)
}

const scenarios = {
  initialize: (client) => client.initialize(),
  tools_call: async (client) => {
    await client.listTools()
    await client.callTool('add_numbers', { a: 20, b: 22 })
  },
  'elicitation-sep1034-client-defaults': callEach,
  'sse-retry': callEach,
  'request-metadata': (client) => client.listTools(),
  'sep-2322-client-request-state': async (client) => {
    for (const name of ['echo_state', 'no_state', 'unrelated', 'no_result_type']) {
      await client.callTool(`test_mrtr_${name}`)
    }
  },
  'http-standard-headers': async (client) => {
    await client.callTool((await client.listTools()).tools[0].name)
    await client.readResource((await client.listResources()).resources[0].uri)
    await client.getPrompt((await client.listPrompts()).prompts[0].name)
  },
  'http-custom-headers': async (client) => {
    await client.listTools()
    for (const call of context.toolCalls) await client.callTool(call.name, call.arguments)
  },
  'http-invalid-tool-headers': callEach,
  'json-schema-ref-no-deref': (client) => client.listTools(),
  'json-schema-2020-12-preservation': async (client) => {
    const { tools } = await client.listTools()
    const { inputSchema } = tools.find(({ name }) => name === 'json_schema_2020_12_tool')
    await client.callTool('json_schema_echo', { schema: inputSchema })
  },
}

async function runHere() {
  const client = new Client(url, {
    // This scenario's mock answers with an older revision than it is run for, which a pinned client refuses.
    protocolVersion: scenario === 'sse-retry' ? undefined : protocolVersion,
    onAsk: () => ({ action: 'accept' }),
    onSample: () => ({ role: 'assistant', model: 'none', content: { type: 'text', text: 'ok' } }),
    roots: [],
  })
  try {
    await scenarios[scenario](client)
  } finally {
    await client.close()
  }
}

async function handTo(file) {
  const { default: run } = await import(file)
  await run(scenario, url, { protocolVersion, context })
}

if (scenario.startsWith('auth/')) await handTo('./client-auth.js')
else if (scenario.startsWith('sep-2640')) await handTo('./client-skills.js')
else await runHere()

// A stdio server with bad manners: it lists a malformed template, never answers a call, and will not be ended politely.
import { createInterface } from 'node:readline'

const results = {
  initialize: {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {}, prompts: {}, resources: {} },
    serverInfo: { name: 'stubborn', version: '1' },
  },
  'tools/list': { tools: [{ name: 'wait', inputSchema: { type: 'object' } }] },
  'prompts/list': { prompts: [{ name: 'greet', arguments: [{ name: 'whom' }] }] },
  'resources/templates/list': { resourceTemplates: [{ name: 'broken', uriTemplate: 'x://{open' }] },
  'completion/complete': { completion: { values: ['world'] } },
}

process.on('SIGTERM', () => console.error('not leaving'))
for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line)
  if (method === 'tools/call') {
    console.error(`process ${process.pid}.`)
    setTimeout(() => {}, 60_000)
  } else if (id !== undefined) {
    const error = results[method] ? undefined : { code: -32601, message: 'Method not found' }
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method], error }))
  }
}

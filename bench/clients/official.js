import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { CLIENT_INFO, CONSENT, REVISIONS } from '../load/caller.js'

export async function connect(target, era) {
  const client = new Client(CLIENT_INFO, {
    capabilities: { elicitation: { form: {} } },
    versionNegotiation: { mode: era === 'modern' ? { pin: REVISIONS.modern } : 'legacy' },
  })
  client.setRequestHandler('elicitation/create', () => CONSENT)
  await client.connect(
    typeof target === 'string' ? new StreamableHTTPClientTransport(new URL(target)) : new StdioClientTransport(target),
  )
  return {
    'tools/call': (params) => client.callTool(params),
    'tools/list': () => client.listTools(),
    'resources/read': (params) => client.readResource(params),
    'prompts/get': (params) => client.getPrompt(params),
    'completion/complete': (params) => client.complete(params),
  }
}

import { Client } from '../../dist/index.js'
import { stdio as overStdio } from '../../dist/node.js'
import { CONSENT, REVISIONS } from '../load/caller.js'

export async function connect(target, era) {
  const options = { protocolVersion: REVISIONS[era], onAsk: () => CONSENT }
  const client = new Client(typeof target === 'string' ? target : overStdio(target), options)
  await client.initialize()
  return {
    'tools/call': (params) => client.callTool(params.name, params.arguments),
    'tools/list': () => client.listTools(),
    'resources/read': ({ uri }) => client.readResource(uri),
    'prompts/get': (params) => client.getPrompt(params.name, params.arguments),
    'completion/complete': ({ ref, argument }) => client.complete(ref, argument),
  }
}

import { CONSENT, REVISIONS } from '../load/caller.js'

const DIST = process.env.BENCH_BASELINE ?? '../../dist'
const { Client } = await import(`${DIST}/index.js`)
const { stdio: overStdio } = await import(`${DIST}/node.js`)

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

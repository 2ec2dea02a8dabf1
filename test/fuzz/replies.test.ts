// Our server's messages, damaged on their way to our client. Each call must end, in a result or in one of our errors.
import fc from 'fast-check'
import { Client, ClientError, PROTOCOL_VERSIONS, Registry, ServerError } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { editJson, jsonEdits } from './mutations.ts'
import { runs } from './runs.ts'

const input = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) })

const registry = new Registry('fuzzed', '1', { pageSize: 1, cache: { ttlMs: 1000 }, onError() {} })
  .tool('echo', { input, output: input }, (args) => args)
  .tool('ask', {}, async (_, ex) => {
    await Promise.all([ex.progress(1, 2, 'Half.'), ex.log('error', 'Oh.')])
    const schema = z.object({ seat: z.enum(['aisle', 'window']).default('aisle') })
    const form = ex.ask('form', { message: '?', schema, fallback: { action: 'cancel' } })
    return Promise.all([form, ex.sample('idea', { messages: '?' }), ex.roots('roots')])
  })
  .prompt('visit', { input, complete: { region: ['north'] } }, () => 'Go.')
  .resource('note://a', {}, () => 'A.')

const USES = {
  call: (client) => client.listTools().then(() => client.callTool('echo', { region: 'north' })),
  ask: (client) => client.callTool('ask', {}, { onProgress() {} }),
  refused: (client) => client.callTool('none'),
  prompt: (client) => client.getPrompt('visit', { region: 'north' }),
  read: (client) => client.readResource('note://a'),
  complete: (client) => client.complete({ type: 'ref/prompt', name: 'visit' }, { name: 'region', value: '' }),
  async listen(client) {
    await using changes = client.listen({ resourceSubscriptions: ['note://a'] })
    await Promise.race([changes.ready, new Promise(setImmediate)])
    await registry.notify.resourceUpdated('note://a')
  },
}

/** The registry, behind a line that damages one message. It then goes dead, since the call may never be answered. */
function damaging(nth, edits) {
  return {
    connect(receiver) {
      let count = 0
      function message(text) {
        if (count++ !== nth) return receiver.message(text)
        receiver.message(JSON.stringify(editJson(JSON.parse(text), edits)))
        setTimeout(() => receiver.closed())
      }
      return registry.connect({ message, closed: () => receiver.closed() }, { drainMs: 1 })
    },
  }
}

test.each([undefined, ...PROTOCOL_VERSIONS.slice(0, 3)])(
  'a client of %s survives a damaged message',
  async (protocolVersion) => {
    const use = fc.noBias(fc.constantFrom(...Object.keys(USES)))
    const property = fc.asyncProperty(use, fc.nat(5), jsonEdits, async (use, nth, edits) => {
      const faults = []
      const client = new Client(damaging(nth, edits), {
        protocolVersion,
        roots: [],
        onAsk: () => ({ action: 'accept', content: {} }),
        onSample: () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Hi.' } }),
        onLog() {},
        onError: (fault) => faults.push(fault),
      })
      await USES[use](client).catch((fault) => faults.push(fault))
      await client.close()
      expect(faults.filter((fault) => !(fault instanceof ClientError || fault instanceof ServerError))).toEqual([])
    })
    await fc.assert(property, runs(600))
  },
)

// Damaged messages on either side of a proxy, and damaged config files. Another caller must be served all the while.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { Client, Registry, ServerError } from 'pipit-mcp'
import { gateway, proxy } from 'pipit-mcp/proxy'
import { describe, expect, test } from 'vitest'
import { temporaryFolder } from '../fleet/processes.ts'
import { desk } from '../proxy/desk.js'
import { ERAS, textOf } from '../proxy/support.ts'
import { editJson, editText, jsonEdits, textEdits } from './mutations.ts'
import { runs } from './runs.ts'

const upstream = desk({ pageSize: 8, onError() {} })

const HANDLERS = {
  roots: [{ uri: 'file:///a' }],
  onAsk: () => ({ action: 'accept', content: { seats: 2 } }),
  onSample: () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Hi.' } }),
  onLog() {},
}

const USES = {
  lists: (client) => Promise.all([client.listTools(), client.listPrompts(), client.listResourceTemplates()]),
  work: (client) => client.callTool('work', {}, { onProgress() {} }),
  book: (client) => client.callTool('book', { city: 'Lima' }),
  survey: (client) => client.callTool('survey'),
  links: (client) => client.callTool('links'),
  refuse: (client) => client.callTool('refuse'),
  prompt: (client) => client.getPrompt('trip', { city: 'Lima' }),
  read: (client) => client.readResource('desk://notes/7'),
  complete: (client) => client.complete({ type: 'ref/prompt', name: 'trip' }, { name: 'city', value: 'L' }),
}

const JSON_PIECES = ['"', '\\', '{', '}', '[', ']', ',', ':', '0', 'null', '\0', '\ufeff']
const use = fc.noBias(fc.constantFrom(...Object.keys(USES)))
const damage = fc.oneof(
  { weight: 4, arbitrary: jsonEdits.map((edits) => (text) => JSON.stringify(editJson(JSON.parse(text), edits))) },
  { weight: 1, arbitrary: textEdits(JSON_PIECES).map((edits) => (text) => editText(text, edits)) },
)

/** Passes messages on, and damages one. The line then goes dead, since that message may never be answered. */
function damaging(nth, change, pass, cut) {
  let count = 0
  return (text) => {
    if (count++ !== nth) return pass(text)
    pass(change(text))
    setTimeout(cut, 2)
  }
}

/** The upstream reports in the proxy's words. Any other error is a fault of the proxy's own. */
function expectOnlyUpstreamFaults(errors) {
  const own = errors.splice(0).filter(({ message }) => !/"upstream"|the provider in mount/.test(message))
  expect(own).toEqual([])
  expect({}.polluted).toBeUndefined()
}

describe.each(ERAS.flatMap((near) => ERAS.map((far) => [near, far])))('a %s caller, a %s upstream', (near, far) => {
  const errors = []
  const front = (target, options) =>
    new Registry('front', '1', { onError: (error) => errors.push(error) }).mount(
      proxy(target, { protocolVersion: far, ...options }),
    )

  test('a damaged message from the upstream costs one call, and never reaches the caller as nonsense', async () => {
    let next
    const registry = front({
      connect(receiver) {
        const message = next ? damaging(...next, receiver.message, () => receiver.closed()) : receiver.message
        next = undefined
        return upstream.connect({ message, closed: () => receiver.closed() }, { drainMs: 1 })
      },
    })
    const bystander = new Client(registry, { protocolVersion: near })
    await bystander.listTools()
    const property = fc.asyncProperty(use, fc.noBias(fc.nat(9)), damage, async (use, nth, change) => {
      next = [nth, change]
      const faults = []
      const client = new Client(registry, { ...HANDLERS, protocolVersion: near, onError: (one) => faults.push(one) })
      const used = USES[use](client).catch((fault) => faults.push(fault))
      expect(await textOf(bystander, 'paint', { colour: 'red' })).toBe('red')
      await used
      await client.close()
      expect(faults.filter((fault) => !(fault instanceof ServerError))).toEqual([])
      expectOnlyUpstreamFaults(errors)
    })
    await fc.assert(property, runs(200)).finally(() => registry.close())
  })

  test("a caller's damaged message does no harm to a connection that all share", async () => {
    let connections = 0
    const registry = front({ connect: (receiver) => ++connections && upstream.connect(receiver) }, { share: true })
    const bystander = new Client(registry, { protocolVersion: near })
    const property = fc.asyncProperty(use, fc.noBias(fc.nat(4)), damage, async (use, nth, change) => {
      async function connect(receiver) {
        const line = await registry.connect(receiver, { drainMs: 1 })
        return { close: () => line.close(), send: damaging(nth, change, line.send, () => receiver.closed()) }
      }
      const client = new Client({ connect }, { ...HANDLERS, protocolVersion: near, onError() {} })
      const used = USES[use](client).catch(() => undefined)
      expect(await textOf(bystander, 'paint', { colour: 'red' })).toBe('red')
      await used
      await client.close()
      expectOnlyUpstreamFaults(errors)
    })
    await fc.assert(property, runs(200)).finally(() => registry.close())
    expect(connections).toBe(1)
  })
})

// A gateway starts and reaches nothing until it is used, and none of these is.
describe('a damaged config is refused by its name, or else gives a gateway', () => {
  const CONFIG = {
    mcpServers: {
      // biome-ignore lint/suspicious/noTemplateCurlyInString: a config's own way to name a variable.
      local: { command: 'unused', args: ['${A}', 1], env: { B: '${env:A:-b}' }, cwd: '.', disabledTools: ['x'] },
      remote: { type: 'http', url: 'https://api.example/mcp', headers: { 'x-key': 'k' }, disabled: false },
    },
  }
  async function expectHandled(config, name) {
    const made = await gateway(config, { env: { A: 'a' } }).catch((error) => error)
    if (made instanceof Error) expect(made.message.slice(0, name.length), made.stack).toBe(name)
    else await made.close()
    expect({}.polluted).toBeUndefined()
  }

  test('in its fields', () =>
    fc.assert(
      fc.asyncProperty(jsonEdits, (edits) => expectHandled(editJson(CONFIG, edits), 'The config')),
      runs(1000),
    ))

  test('in its text', async () => {
    const path = join(temporaryFolder(), 'mcp.json')
    const pieces = [...JSON_PIECES, '//', '/*', '\r', '${', '['.repeat(20_000)]
    const property = fc.asyncProperty(textEdits(pieces), (edits) => {
      writeFileSync(path, editText(JSON.stringify(CONFIG, null, 1), edits))
      return expectHandled(path, path)
    })
    await fc.assert(property, runs(300))
  })
})

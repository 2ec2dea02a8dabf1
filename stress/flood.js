// One caller fills the session store of two workers, beside another who is in the middle of everything.
import assert from 'node:assert/strict'
import { Client, Registry } from 'pipit-mcp'
import { anonymous, bearer } from 'pipit-mcp/auth'
import { serve } from 'pipit-mcp/node'
import { taskClient, tasks } from 'pipit-mcp/tasks'
import { inParallel, textOf } from './target.js'
import { jsonOf, modern, send } from './wire.js'

/** About as much as a handshake may hold. */
const BULK = 'x'.repeat(65_000)

function travelDesk(backend, charges) {
  async function book(_, ex) {
    await ex.once('charge', () => charges.push('card'))
    await ex.ask('seat', { message: 'A window seat?' })
    return (await ex.ask('meal', { message: 'A meal too?' })).action
  }
  return new Registry('travel', '1.0', { ...backend })
    .extension(tasks())
    .tool('visit', {}, async (_, ex) => String(await ex.session.update('visits', (count = 0) => count + 1)))
    .tool('new_cart', {}, async (_, ex) => (await ex.handles.create()).id)
    .resource('cart://{id}', {}, async ({ id }, ex) => (await ex.handles.open(id)).id)
    .tool('confirm', {}, async (_, ex) => (await ex.ask('sure', { message: 'Sure?' })).action)
    .tool('book', {}, book)
    .tool('export', { task: true }, () => '120 rows')
}

function initialize(url, headers) {
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: BULK, version: '1' } }
  return send(url, headers, { jsonrpc: '2.0', id: 0, method: 'initialize', params })
}

/** Each makes one record, and gives the JSON-RPC response. */
const FLOODS = {
  handshakes: async (url, headers) => jsonOf(await initialize(url, headers)),
  async sessions(url, headers) {
    const opened = await initialize(url, headers)
    const reply = await jsonOf(opened)
    if (reply.error) return reply
    const inSession = { ...headers, 'mcp-session-id': opened.headers['mcp-session-id'] }
    await jsonOf(await send(url, inSession, { jsonrpc: '2.0', id: 1, method: 'ping' }))
    return reply
  },
  handles: async (url, headers) => jsonOf(await modern(url, 'tools/call', { name: 'new_cart' }, headers)),
  questions: async (url, headers) => jsonOf(await modern(url, 'tools/call', { name: 'confirm' }, headers)),
}

/** Calls a tool, and gives the function that answers its question and gives the next result. */
async function awaitingAnswer(url, headers, name) {
  const call = async (params) => {
    const { result, error } = await jsonOf(await modern(url, 'tools/call', { name, ...params }, headers))
    assert.ifError(error)
    return result
  }
  let result = await call()
  return async () => {
    const inputResponses = { [Object.keys(result.inputRequests)[0]]: { action: 'accept', content: {} } }
    result = await call({ requestState: result.requestState, inputResponses })
    return result
  }
}

/** Begins one of each kind of work, runs `load`, and then finishes the work. */
async function besideWork(url, headers, charges, load) {
  const legacy = new Client(url, { headers, protocolVersion: '2025-11-25' })
  const client = new Client(url, { headers, extensions: [taskClient()] })
  try {
    await legacy.callTool('visit')
    const cart = textOf(await client.callTool('new_cart'))
    const { task } = await client.callTool('export', {}, { task: 'handle' })
    await task.result()
    const answerBooking = await awaitingAnswer(url, headers, 'book')
    await answerBooking()
    // A question before any step is safe only from the flood of a caller who can be told apart from its own.
    const answerFirst = headers.authorization && (await awaitingAnswer(url, headers, 'confirm'))

    const outcome = await load()

    assert.equal(textOf(await legacy.callTool('visit')), '2')
    assert.equal((await client.readResource(`cart://${cart}`)).contents[0].text, cart)
    assert.equal(textOf((await task.get()).result), '120 rows')
    assert.equal(textOf(await answerBooking()), 'accept')
    assert.deepEqual(charges, ['card'])
    if (answerFirst) {
      assert.equal(textOf(await answerFirst()), 'accept')
      await client.callTool('new_cart')
    }
    return outcome
  } finally {
    await Promise.all([legacy.close(), client.close()])
  }
}

/** `backends` are two workers' views of one store, which `count` records must overfill. Gives how many were refused. */
export async function flood({ backends, what, count, isAnonymous, lanes = 8 }) {
  const charges = []
  const auth = [bearer({ verify: (subject) => ({ subject, scopes: [] }) }), anonymous()]
  const servers = await Promise.all(backends.map((backend) => serve(travelDesk(backend, charges), { port: 0, auth })))
  // Anonymous callers all come from one address here, as they do behind a proxy.
  const [ann, max] = ['ann', 'max'].map((name) => (isAnonymous ? {} : { authorization: `Bearer ${name}` }))
  try {
    return await besideWork(servers[0].url, ann, charges, async () => {
      let refused = 0
      await inParallel(count, lanes, async (n) => {
        const { error } = await FLOODS[what](servers[n % servers.length].url, max)
        if (!error) return
        assert.equal(error.code, 429, error.message)
        assert.match(error.message, /limited by max\w+ \(\d+\)/)
        refused++
      })
      return refused
    })
  } finally {
    await Promise.all(servers.map((server) => server.close()))
  }
}

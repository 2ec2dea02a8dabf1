// Valid messages of every method, damaged, against a live registry. Each must get a valid reply that masks no exception.
import fc from 'fast-check'
import { fetchHandler, PROTOCOL_VERSIONS, Registry } from 'pipit-mcp'
import { tasks } from 'pipit-mcp/tasks'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { initializeRequest, MODERN, modernRequest } from '../support/raw-http.ts'
import { hasSharedData } from '../support/shared-data.ts'
import { wireProblems } from '../support/wire-check.ts'
import { editJson, editText, jsonEdits, textEdits } from './mutations.ts'
import { runs } from './runs.ts'

const CAPABILITIES = { elicitation: { form: {} }, sampling: {}, roots: {} }
const META = {
  'io.modelcontextprotocol/clientCapabilities': CAPABILITIES,
  'io.modelcontextprotocol/clientInfo': { name: 'fuzz', version: '1' },
  'io.modelcontextprotocol/logLevel': 'debug',
  progressToken: 7,
}
const ROW = { name: 'a', tags: ['b', 'c'], size: { width: 1 }, kind: 'x' }
const PLAIN_ROW = {
  type: 'object',
  required: ['name'],
  additionalProperties: false,
  properties: {
    name: { type: 'string', pattern: '^a', 'x-mcp-header': 'Name' },
    tags: { type: 'array', uniqueItems: true },
    size: {
      anyOf: [{ type: 'object', properties: { width: { type: 'integer', multipleOf: 1 } } }, { const: { a: 1 } }],
    },
    kind: { enum: ['x', 'y'], default: 'y' },
  },
}

const REQUESTS = [
  ['tools/call', { name: 'zod', arguments: ROW }],
  ['tools/call', { name: 'plain', arguments: ROW }],
  ['prompts/get', { name: 'visit', arguments: { city: 'Lima', days: '2' } }],
  ['resources/read', { uri: 'note://a/b?rev=1' }],
  ['completion/complete', { ref: { type: 'ref/prompt', name: 'visit' }, argument: { name: 'city', value: 'l' } }],
  [
    'completion/complete',
    {
      ref: { type: 'ref/resource', uri: 'note://a' },
      argument: { name: 'path', value: '' },
      context: { arguments: { rev: '1' } },
    },
  ],
  ['tools/list', { cursor: 'plain' }],
  ['prompts/list', {}],
  ['resources/list', {}],
  ['resources/templates/list', {}],
  ['server/discover', {}],
  ['subscriptions/listen', { notifications: { toolsListChanged: true, resourceSubscriptions: ['note://a'] } }],
  ['resources/subscribe', { uri: 'note://a' }],
  ['resources/unsubscribe', { uri: 'note://a' }],
  ['logging/setLevel', { level: 'debug' }],
  ['ping', {}],
  ['initialize', initializeRequest('2025-11-25', CAPABILITIES).params],
  ['notifications/cancelled', { requestId: 1, reason: 'No.' }],
]

const ANSWERS = {
  'elicitation/create': { action: 'accept', content: { seats: 1 } },
  'sampling/createMessage': { role: 'assistant', model: 'm', content: { type: 'text', text: 'Hi.' } },
  'roots/list': { roots: [{ uri: 'file:///a', name: 'a' }] },
}

function live() {
  const masked = []
  const row = z.object({
    name: z.string(),
    tags: z.array(z.string()),
    size: z.object({ width: z.int() }),
    kind: z.enum(['x', 'y']),
  })
  const echo = async (args, ex) => {
    await Promise.all([ex.progress(1), ex.log('info', args)])
    return args
  }
  const limits = { completionsPerSecond: Number.POSITIVE_INFINITY }
  const registry = new Registry('fuzzed', '1', { pageSize: 2, limits, onError: (error) => masked.push(error) })
    .tool('zod', { input: row, output: row }, echo)
    .tool('plain', { input: PLAIN_ROW }, echo)
    .tool('elicitation.create', {}, (_, ex) => ex.ask('key', { message: '?', schema: z.object({ seats: z.int() }) }))
    .tool('sampling.createMessage', {}, (_, ex) => ex.sample('key', { messages: '?' }))
    .tool('roots.list', {}, (_, ex) => ex.roots('key'))
    .prompt(
      'visit',
      { input: z.object({ city: z.string(), days: z.number().optional() }), complete: { city: ['Lima'] } },
      (args) => JSON.stringify(args),
    )
    .resource('note://{+path}{?rev}', { complete: { path: (typed) => [typed] } }, (variables) => variables)
  const handler = fetchHandler(registry, { drainMs: 1 })
  onTestFinished(handler.close)
  const http = (headers, body) =>
    handler(
      new Request('http://localhost/mcp', {
        method: body === undefined ? 'GET' : 'POST',
        headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
        body,
      }),
    )
  return { registry, http, masked }
}

const requestIn = (revision, [method, params]) => {
  const request =
    revision === MODERN
      ? modernRequest(method, params, META)
      : { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta: { progressToken: 7 } } }
  return method.startsWith('notifications/') ? { ...request, id: undefined } : request
}

/** One connection, after its handshake. `send` gives all that the server says until it has nothing left to do. */
async function connection(registry, revision) {
  const heard = []
  const pipe = registry.connect({ message: (text) => void heard.push(JSON.parse(text)), closed() {} }, { drainMs: 1 })
  async function send(message, isOwed = true) {
    pipe.send(typeof message === 'string' ? message : JSON.stringify(message))
    do await new Promise(setImmediate)
    while (isOwed && heard.length === 0)
    return heard.splice(0)
  }
  if (revision !== MODERN) await send(initializeRequest(revision, CAPABILITIES))
  return { send, close: () => pipe.close() }
}

/** These are answered on any connection, in whichever revision they lead to. */
const HANDSHAKE = ['initialize', 'ping']

/** From 10²¹ on, JSON writes a number with an exponent, and it is then no exact integer. */
const isId = (id) => typeof id === 'string' || (Number.isInteger(id) && Math.abs(id) < 1e21)
const isRequest = (message) => message?.method !== undefined && message.id !== undefined

/** At most one response, under the request's id; a result must fit the revision's schema, where that is at hand. */
function expectValid(revision, sent, heard) {
  const responses = heard.filter(({ method }) => method === undefined)
  const isListening = heard[0]?.method === 'notifications/subscriptions/acknowledged'
  if (isRequest(sent) && !isListening) expect(responses).toHaveLength(1)
  for (const { id, result, error, ...rest } of responses) {
    expect(rest).toEqual({ jsonrpc: '2.0' })
    if (sent !== undefined) expect(id).toBe(isId(sent?.id) ? (sent.id.toWellFormed?.() ?? sent.id) : undefined)
    if (error) expect([result, Number.isInteger(error.code), typeof error.message]).toEqual([undefined, true, 'string'])
    else if (hasSharedData && !HANDSHAKE.includes(sent.method)) {
      const asked = { direction: 'sent', message: { jsonrpc: '2.0', id, method: sent.method } }
      const answered = heard.map((message) => ({ direction: 'received', message }))
      // What is wrong with the stand-in for the request is left out, as is a URI that is echoed as it was typed.
      const problems = wireProblems(revision, [asked, ...answered]).slice(wireProblems(revision, [asked]).length)
      expect(problems.filter((problem) => !problem.includes('"format":"uri"'))).toEqual([])
    }
  }
}

function parsed(text) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

const request = fc.noBias(fc.constantFrom(...REQUESTS))
const JSON_PIECES = ['"', '\\', '{', '}', '[', ']', ',', ':', '0', '-', 'e', '\\u', '\ufeff', 'null']

describe.each(PROTOCOL_VERSIONS)('on %s', (revision) => {
  /** Runs each case on a connection of its own. */
  async function fuzz(count, arbitraries, run) {
    const { registry, masked } = live()
    const property = fc.asyncProperty(...arbitraries, async (...values) => {
      const { send, close } = await connection(registry, revision)
      try {
        await run(send, ...values)
      } finally {
        await close()
      }
      expect(masked.splice(0)).toEqual([])
      expect({}.polluted).toBeUndefined()
    })
    await fc.assert(property, runs(count))
  }

  test('a request with damaged fields', () =>
    fuzz(1500, [request, jsonEdits], async (send, request, edits) => {
      const sent = editJson(requestIn(revision, request), edits)
      expectValid(revision, sent, await send(sent, isRequest(sent)))
    }))

  test('a request with damaged text', () =>
    fuzz(300, [request, textEdits(JSON_PIECES)], async (send, request, edits) => {
      const text = editText(JSON.stringify(requestIn(revision, request)), edits)
      const sent = parsed(text)
      expectValid(revision, sent, await send(text, sent === undefined || isRequest(sent)))
    }))

  test('a damaged batch', () =>
    fuzz(100, [fc.array(request, { minLength: 1 }), jsonEdits], async (send, requests, edits) => {
      const batch = editJson(
        requests.map((request, id) => ({ ...requestIn(revision, request), id })),
        edits,
      )
      const [reply] = (await send(batch, batch.some(isRequest))).filter(({ method }) => !method)
      if (revision !== '2025-03-26') expect(reply.error.code).toBe(-32600)
      else
        for (const { id } of batch.filter(isRequest))
          expect(reply.map((entry) => entry.id)).toContain(isId(id) ? (id.toWellFormed?.() ?? id) : undefined)
    }))

  test('a damaged answer to a question', () =>
    fuzz(
      300,
      [fc.constantFrom(...Object.keys(ANSWERS)), fc.boolean(), jsonEdits],
      async (send, method, fails, edits) => {
        const call = requestIn(revision, ['tools/call', { name: method.replace('/', '.') }])
        const [asked] = await send(call)
        if (revision === MODERN) {
          const retry = editJson(
            { requestState: asked.result.requestState, inputResponses: { key: ANSWERS[method] } },
            edits,
          )
          expectValid(revision, call, await send({ ...call, params: { ...retry, ...call.params } }))
        } else if (asked.method) {
          const answer = fails ? { error: { code: -1, message: 'No.' } } : { result: ANSWERS[method] }
          const damaged = { result: null, ...editJson(answer, edits), jsonrpc: '2.0', id: asked.id }
          expectValid(revision, call, await send(damaged))
        }
      },
    ))
})

test('a damaged request about a task that is waiting for an answer', async () => {
  const { registry, masked } = live()
  registry.extension(tasks()).tool('later', { task: true }, (_, ex) => ex.roots('key'))
  const capabilities = { ...CAPABILITIES, extensions: { 'io.modelcontextprotocol/tasks': {} } }
  const meta = { 'io.modelcontextprotocol/clientCapabilities': capabilities }
  const method = fc.constantFrom('tasks/get', 'tasks/update', 'tasks/cancel')
  const property = fc.asyncProperty(method, jsonEdits, async (method, edits) => {
    const { send, close } = await connection(registry, MODERN)
    const [
      {
        result: { taskId },
      },
    ] = await send(modernRequest('tools/call', { name: 'later' }, meta))
    const params = editJson({ taskId, inputResponses: { key: ANSWERS['roots/list'] } }, edits)
    const [{ error }] = await send(modernRequest(method, params, meta))
    const [{ result }] = await send(modernRequest('tasks/get', { taskId }, meta))
    await close()
    expect([undefined, -32602]).toContain(error?.code)
    expect(['input_required', 'working', 'completed', 'failed', 'cancelled']).toContain(result.status)
    expect(masked.splice(0)).toEqual([])
  })
  await fc.assert(property, runs(300))
})

describe('over HTTP', () => {
  const HEADER_PIECES = [
    ':',
    '.',
    ',',
    ';',
    ' ',
    '-',
    '0',
    '9'.repeat(20),
    'é',
    '=?base64?',
    '?=',
    '/',
    '*',
    'x'.repeat(300),
  ]

  async function expectAnswered(response, masked) {
    expect(response.status).toBeLessThan(500)
    if (response.headers.get('content-type') === 'text/event-stream') await response.body.cancel()
    else if (response.status >= 400) expect((await response.json()).error.message).toBeTypeOf('string')
    expect(masked.splice(0)).toEqual([])
  }

  test('a modern request with a damaged header or body', async () => {
    const { http, masked } = live()
    const damage = fc.oneof(
      fc.record({ name: fc.nat(), text: textEdits(HEADER_PIECES) }),
      fc.record({ json: jsonEdits }),
    )
    const property = fc.asyncProperty(request, damage, async ([method, params], { name, text, json = [] }) => {
      const mirrored = {
        'mcp-protocol-version': MODERN,
        'mcp-method': method,
        'mcp-name': params.name ?? params.uri ?? '',
        'mcp-param-name': 'a',
      }
      const headers = Object.entries({
        ...mirrored,
        host: 'localhost',
        origin: 'http://localhost',
        'content-type': 'application/json',
        accept: '*/*',
      })
      if (text) headers[name % headers.length][1] = editText(headers[name % headers.length][1], text)
      const body = JSON.stringify(editJson(requestIn(MODERN, [method, params]), json))
      await expectAnswered(await http(Object.fromEntries(headers), body), masked)
    })
    await fc.assert(property, runs(1500))
  })

  test('a legacy stream resumed from a damaged event id, or in a damaged session', async () => {
    const { http, masked, registry } = live()
    const opened = await http({}, JSON.stringify(initializeRequest('2025-11-25')))
    const session = opened.headers.get('mcp-session-id')
    async function firstEventId(body) {
      let text = ''
      const response = await http({ 'mcp-session-id': session }, body)
      await registry.notify.toolsListChanged()
      for await (const chunk of response.body) {
        text += Buffer.from(chunk)
        if (text.includes('id: ')) return /id: (.+)/.exec(text)[1]
      }
    }
    const asking = requestIn('2025-11-25', ['tools/call', { name: 'elicitation.create' }])
    const ids = [await firstEventId(), await firstEventId(JSON.stringify(asking))]
    const damage = fc.tuple(fc.constantFrom(...ids), fc.nat(4), textEdits(HEADER_PIECES))

    // An id that names no stream is refused only after a wait, so these go side by side.
    const { numRuns, seed } = runs(200)
    const cases = fc.sample(damage, { numRuns, seed }).map(async ([id, choice, edits]) => {
      const headers = choice ? [session, editText(id, edits)] : [editText(session, edits), id]
      await expectAnswered(await http({ 'mcp-session-id': headers[0], 'last-event-id': headers[1] }), masked)
    })
    await Promise.all(cases)
  })
})

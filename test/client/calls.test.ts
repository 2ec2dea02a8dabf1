import { getEventListeners } from 'node:events'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { clientOf, ERAS, failure, LEGACY, MODERN, mockServer, sleep, text } from './mock-server.ts'

const VERSION = 'io.modelcontextprotocol/protocolVersion'
const FORM = {
  message: 'Book Lima?',
  requestedSchema: {
    type: 'object',
    properties: { seats: { type: 'integer', default: 1 }, meal: { type: 'boolean', default: true } },
  },
}
const QUESTION = { method: 'elicitation/create', params: FORM }

/** A server in this process, for tests that move the clock. `handle` gets each call and a way to send. */
function inProcess(version, handle) {
  return {
    connect(receiver) {
      const send = (message) => receiver.message(JSON.stringify({ jsonrpc: '2.0', ...message }))
      const opening = { supportedVersions: [version], protocolVersion: version, capabilities: {} }
      return {
        send(line) {
          const message = JSON.parse(line)
          if (['server/discover', 'initialize'].includes(message.method)) send({ id: message.id, result: opening })
          else if (message.id !== undefined) handle(message, send)
        },
        close() {},
      }
    },
  }
}

/** A tool that asks one question in the way of its revision, and returns the answer as JSON. */
function askingServer(version, question = QUESTION) {
  let call = null
  return inProcess(version, ({ id, method, params, result, error }, send) => {
    if (!method) return send({ id: call, result: text(JSON.stringify(result ?? error)) })
    if (params.inputResponses) return send({ id, result: text(JSON.stringify(params.inputResponses.q)) })
    call = id
    if (version === MODERN) send({ id, result: { resultType: 'input_required', inputRequests: { q: question } } })
    else send({ id: 'q', ...question })
  })
}

function useFakeClock() {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
}

describe.for(ERAS)('time-outs on %s', (version) => {
  const connected = async (target, options) => {
    const client = clientOf(target, { protocolVersion: version, ...options })
    await client.initialize()
    useFakeClock()
    return client
  }

  test('a silent server meets the idle one, and is told', async () => {
    const sent = []
    const client = await connected(
      inProcess(version, () => {}),
      { onTraffic: ({ message }) => sent.push(message) },
    )
    const call = failure(client.callTool('a'))
    await vi.advanceTimersByTimeAsync(60_001)
    expect(await call).toMatchObject({ code: 'timeout', message: expect.stringContaining('timeoutMs') })
    expect(sent.at(-1)).toMatchObject({ method: 'notifications/cancelled', params: { requestId: sent.at(-2).id } })
    expect(vi.getTimerCount()).toBe(0)
  })

  test.for(['tools/call', 'search/query'])('endless progress of %s meets the total one, unwatched', async (method) => {
    let progress = 0
    const client = await connected(
      inProcess(version, ({ params: { _meta } }, send) => {
        const { progressToken } = _meta
        setInterval(
          () => send({ method: 'notifications/progress', params: { progressToken, progress: ++progress } }),
          50_000,
        )
      }),
    )
    let error = null
    client.request(method).catch((thrown) => (error = thrown))
    await vi.advanceTimersByTimeAsync(599_000)
    expect(error).toBeNull()
    await vi.advanceTimersByTimeAsync(2000)
    expect(error.message).toContain('totalTimeoutMs')
  })

  test('neither runs while the person thinks, who is asked once', async () => {
    const onAsk = vi.fn(() => sleep(90_000).then(() => ({ action: 'decline' })))
    const client = await connected(askingServer(version), { onAsk, timeoutMs: 1000, totalTimeoutMs: 2000 })
    const call = client.callTool('book')
    await vi.advanceTimersByTimeAsync(90_001)
    expect((await call).content[0].text).toBe('{"action":"decline"}')
    expect(onAsk).toHaveBeenCalledOnce()
  })

  test('each call has its own, on one timer', async () => {
    const client = await connected(inProcess(version, () => {}))
    const ended = []
    for (const timeoutMs of [300, 100, Infinity, 200])
      client.callTool('a', {}, { timeoutMs }).catch(() => ended.push(timeoutMs))
    await vi.advanceTimersByTimeAsync(250)
    expect(ended).toEqual([100, 200])
    expect(vi.getTimerCount()).toBe(1)
  })
})

describe.for(ERAS)('questions on %s', (version) => {
  const answerOf = async (options, question, callOptions) => {
    const client = clientOf(askingServer(version, question), options)
    return JSON.parse((await client.callTool('book', {}, callOptions)).content[0].text)
  }

  test('an accepted form has its defaults filled in, and a declined one has no content', async () => {
    const content = { meal: false, seats: undefined }
    expect(await answerOf({ onAsk: () => ({ action: 'accept', content }) })).toEqual({
      action: 'accept',
      content: { seats: 1, meal: false },
    })
    expect(await answerOf({ onAsk: () => ({ action: 'decline', content }) })).toEqual({ action: 'decline' })
  })

  test("a call's own handler comes before the client's", async () => {
    const own = { onAsk: () => ({ action: 'cancel' }) }
    expect(await answerOf({ onAsk: () => ({ action: 'accept' }) }, QUESTION, own)).toEqual({ action: 'cancel' })
  })

  test('roots and sampling are answered', async () => {
    const roots = [{ uri: 'file:///project' }]
    expect(await answerOf({ roots: async () => roots }, { method: 'roots/list' })).toEqual({ roots })
    const sample = { role: 'assistant', model: 'm', content: { type: 'text', text: 'hi' } }
    const request = { method: 'sampling/createMessage', params: { messages: [], maxTokens: 5 } }
    expect(await answerOf({ onSample: () => sample }, request)).toEqual(sample)
  })

  test('a handler that throws fails the call, and the server learns nothing of why', async () => {
    const traffic = []
    const fault = new Error('secret reason')
    const options = { onAsk: () => Promise.reject(fault), onTraffic: (entry) => traffic.push(entry) }
    const client = clientOf(
      inProcess(version, ({ id, method }, send) => {
        if (version === MODERN) send({ id, result: { resultType: 'input_required', inputRequests: { q: QUESTION } } })
        else if (method) send({ id: 'q', ...QUESTION })
      }),
      options,
    )
    expect(await failure(client.callTool('book'))).toBe(fault)
    expect(JSON.stringify(traffic)).not.toContain('secret')
  })

  test('an answer with no action is never sent', async () => {
    await expect(answerOf({ onAsk: () => ({ content: {} }) })).rejects.toThrow('onAsk must return { action }')
  })

  test('a question is withdrawn when its call is aborted', async () => {
    const controller = new AbortController()
    let asked = null
    const onAsk = (_, { signal }) => {
      asked = signal
      controller.abort('enough')
      return new Promise(() => {})
    }
    expect(await failure(answerOf({ onAsk }, QUESTION, { signal: controller.signal }))).toBe('enough')
    expect(asked.aborted).toBe(true)
  })
})

test("a legacy server's own request outlives the call during which it came", async () => {
  const answers = []
  const server = inProcess(LEGACY, ({ id, method, result }, send) => {
    if (!method) return answers.push(result)
    send({ id: 'own', method: 'roots/list' })
    send({ id, result: text('done') })
  })
  await clientOf(server, { roots: () => sleep(5).then(() => []) }).callTool('a')
  await expect.poll(() => answers).toEqual([{ roots: [] }])
})

describe('input_required', () => {
  test('is repeated under a new id with exactly the latest state and answers', async () => {
    const rounds = [
      { resultType: 'input_required', inputRequests: { a: QUESTION }, requestState: 'one' },
      { resultType: 'input_required', requestState: '' },
      { resultType: 'input_required', inputRequests: { b: QUESTION } },
      text('done'),
    ]
    const mock = await mockServer(MODERN, { 'tools/call': () => rounds.shift() })
    await mock.client().callTool('book', { city: 'Lima' }, { onAsk: () => ({ action: 'cancel' }) })
    const calls = mock.all('tools/call')
    const call = { name: 'book', arguments: { city: 'Lima' } }
    expect(calls.map(({ params: { _meta, ...params } }) => params)).toEqual([
      call,
      { ...call, inputResponses: { a: { action: 'cancel' } }, requestState: 'one' },
      { ...call, requestState: '' },
      { ...call, inputResponses: { b: { action: 'cancel' } } },
    ])
    expect(new Set(calls.map(({ id }) => id)).size).toBe(4)
    expect(calls[0].params._meta['io.modelcontextprotocol/clientCapabilities']).toHaveProperty('elicitation')
  })

  test.for([
    ['nothing to do', {}, 'invalid-response'],
    ['questions without end', { inputRequests: { q: QUESTION } }, 'invalid-response'],
    ['a request that no handler takes', { inputRequests: { q: { method: 'roots/list' } } }, 'cannot-answer'],
  ])('with %s fails the call', async ([, fields, code]) => {
    const server = inProcess(MODERN, ({ id }, send) =>
      send({ id, result: { resultType: 'input_required', ...fields } }),
    )
    expect((await failure(clientOf(server, { onAsk: () => ({ action: 'accept' }) }).callTool('a'))).code).toBe(code)
  })
})

describe('abort signals', () => {
  test('10,000 calls on one leave one listener while they run, and none after', async () => {
    const replies = []
    const client = clientOf(inProcess(MODERN, ({ id }, send) => replies.push(() => send({ id, result: text(id) }))))
    const { signal } = new AbortController()
    const calls = Array.from({ length: 10_000 }, () => client.callTool('a', {}, { signal }))
    await expect.poll(() => replies.length, { timeout: 10_000 }).toBe(10_000)
    expect(getEventListeners(signal, 'abort')).toHaveLength(1)
    for (const reply of replies.reverse()) reply()
    expect(new Set((await Promise.all(calls)).map(({ content }) => content[0].text)).size).toBe(10_000)
    expect(getEventListeners(signal, 'abort')).toHaveLength(0)
  })

  test('one that has already aborted sends nothing', async () => {
    const mock = await mockServer(MODERN)
    expect(await failure(mock.client().callTool('a', {}, { signal: AbortSignal.abort('no') }))).toBe('no')
    expect(mock.names()).toEqual([])
  })

  test('a legacy HTTP call is cancelled by notification', async () => {
    const mock = await mockServer(LEGACY, { 'tools/call': () => controller.abort() })
    const controller = new AbortController()
    expect((await failure(mock.client().callTool('a', {}, { signal: controller.signal }))).name).toBe('AbortError')
    await expect
      .poll(() => mock.all('notifications/cancelled')[0]?.params)
      .toEqual({ requestId: mock.all('tools/call')[0].id })
  })
})

describe('what is sent', () => {
  const handlers = { onAsk() {}, onSample() {}, roots: [], extensions: [{ id: 'example.com/x' }] }
  const info = { name: 'app', version: '2', title: 'App', websiteUrl: 'https://app.example' }

  test.for([
    ['2024-11-05', undefined, ['name', 'version'], false],
    ['2025-03-26', undefined, ['name', 'version'], false],
    ['2025-06-18', {}, ['name', 'version', 'title'], true],
    ['2025-11-25', { form: {}, url: {} }, Object.keys(info), true],
  ])('on %s is only what that revision defines', async ([version, elicitation, infoFields, hasContext]) => {
    const sent = []
    const server = inProcess(version, ({ id }, send) => send({ id, result: { completion: { values: [] } } }))
    const onTraffic = ({ direction, message }) => direction === 'sent' && sent.push(message.params)
    const client = clientOf(server, { ...handlers, info, protocolVersion: version, onTraffic })
    await client.complete({ type: 'ref/prompt', name: 'p' }, { name: 'b', value: '' }, { arguments: { a: 1 } })
    expect(sent[0].capabilities).toEqual({ roots: {}, sampling: {}, extensions: { 'example.com/x': {} }, elicitation })
    expect(Object.keys(sent[0].clientInfo)).toEqual(infoFields)
    expect(sent.at(-1).context).toEqual(hasContext ? { arguments: { a: '1' } } : undefined)
    expect(sent.at(-1)).not.toHaveProperty('_meta')
  })

  test('on the modern revision describes the client each time, in body and headers', async () => {
    const mock = await mockServer(MODERN, { 'prompts/get': () => ({ messages: [] }) })
    await mock
      .client({ info })
      .getPrompt('résumé', { n: 5, ok: false, none: undefined }, { meta: { traceparent: 't' } })
    const [{ params, headers }] = mock.all('prompts/get')
    expect(params.arguments).toEqual({ n: '5', ok: 'false' })
    expect(params._meta).toEqual({
      [VERSION]: MODERN,
      'io.modelcontextprotocol/clientCapabilities': {},
      'io.modelcontextprotocol/clientInfo': info,
      traceparent: 't',
      progressToken: expect.any(Number),
    })
    expect(headers).toMatchObject({ 'mcp-method': 'prompts/get', 'mcp-name': '=?base64?csOpc3Vtw6k=?=' })
  })

  test.for(ERAS)('asks for logs only when somebody reads them (%s)', async (version) => {
    const log = { level: 'error', data: 'disk full' }
    const mock = await mockServer(version, {
      'tools/call': ({ push, params }) => {
        const level = params._meta['io.modelcontextprotocol/logLevel'] ?? mock.all('logging/setLevel')[0]?.params.level
        if (level) push({ method: 'notifications/message', params: log })
        return text(level)
      },
    })
    const faults = []
    const client = mock.client({ onError: (error) => faults.push(error.message) })
    expect((await client.callTool('a')).content[0].text).toBe('undefined')
    const onLog = vi.fn(() => Promise.reject(new Error('a faulty listener')))
    expect((await client.callTool('a', {}, { onLog })).content[0].text).toBe('info')
    expect(onLog.mock.calls).toEqual([[log]])
    expect(faults).toEqual(['a faulty listener'])
  })
})

describe('an extension', () => {
  test('is declared, names its header, and turns its own result type into a plain one', async () => {
    const mock = await mockServer(MODERN, {
      'tools/call': () => ({ resultType: 'job', jobId: 'j1', inputRequests: { q: QUESTION } }),
      'jobs/finish': ({ params }) => text(params.answers.q.action),
    })
    const order = []
    const jobs = {
      id: 'example.com/jobs',
      settings: { fast: true },
      nameParams: { 'jobs/finish': 'jobId' },
      resultTypes: ['job'],
      async around(_, next, { client, answer }) {
        const result = await next()
        if (result.resultType !== 'job') return result
        return client.request('jobs/finish', { jobId: result.jobId, answers: await answer(result.inputRequests) })
      },
    }
    const tracing = {
      around: ({ method, params }, next) =>
        order.push(method) && next({ method, params: { ...params, _meta: { trace: 1 } } }),
    }
    const client = mock.client({ extensions: [tracing, jobs], onAsk: () => ({ action: 'decline' }) })
    expect((await client.callTool('slow')).content[0].text).toBe('decline')
    expect(order).toEqual(['tools/call', 'jobs/finish'])
    const [{ headers, params }] = mock.all('jobs/finish')
    expect(headers['mcp-name']).toBe('j1')
    expect(params._meta).toMatchObject({
      trace: 1,
      'io.modelcontextprotocol/clientCapabilities': { extensions: { 'example.com/jobs': { fast: true } } },
    })
  })
})

describe('a completer', () => {
  const ref = { type: 'ref/prompt', name: 'trip' }

  test('asks once for a burst of keys', async () => {
    const mock = await mockServer(MODERN, {
      'completion/complete': ({ params }) => ({
        completion: { values: [params.argument.value, params.context.arguments.country] },
      }),
    })
    const suggest = mock.client().completer(ref, 'city', { debounceMs: 5 })
    const answers = await Promise.all(['l', 'li', 'lim'].map((typed) => suggest(typed, { country: 'PE' })))
    expect(answers).toEqual([undefined, undefined, { values: ['lim', 'PE'] }])
    expect(mock.all('completion/complete')).toHaveLength(1)
  })

  test('cancels the stale request, whose answer is never delivered', async () => {
    const mock = await mockServer(MODERN, {
      'completion/complete': ({ params }) => params.argument.value === 'new' && { completion: { values: ['new'] } },
    })
    const suggest = mock.client().completer(ref, 'city', { debounceMs: 0 })
    const stale = suggest('old')
    await expect.poll(mock.names).toContain('completion/complete')
    expect(await suggest('new')).toEqual({ values: ['new'] })
    expect(await stale).toBeUndefined()
    await expect.poll(() => mock.all('completion/complete')[0].isClosed).toBe(true)
  })

  test('rejects with a failure of the latest request, and stops with its signal', async () => {
    const mock = await mockServer(MODERN, { 'completion/complete': ({ refuse }) => refuse(-32602) })
    const controller = new AbortController()
    const suggest = mock.client().completer(ref, 'city', { debounceMs: 0, signal: controller.signal })
    expect((await failure(suggest('a'))).code).toBe(-32602)
    const last = suggest('ab')
    controller.abort()
    expect([await last, await suggest('abc')]).toEqual([undefined, undefined])
    expect(mock.all('completion/complete')).toHaveLength(1)
  })
})

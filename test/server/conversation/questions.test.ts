import { InputPending, MemoryHub, MemorySessionStore, Registry, ToolError } from 'pipit-mcp'
import { everyRevision } from 'pipit-mcp/testing'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { latch, modern, served, session } from '../../support/raw-http.ts'

const seats = (count) => ({ action: 'accept', content: { seats: count } })
const YES = seats(1)
const schema = z.object({ seats: z.int() })
const textOf = ({ json }) => json.result.content[0].text

/** Two workers that share their state, each with this tool. */
async function workers(handler, options = {}, extend = (registry) => registry) {
  const state = { hub: new MemoryHub(), sessionStore: new MemorySessionStore(), ...options.registry }
  const make = () =>
    extend(new Registry('desk', '1', state).tool('book', { input: { type: 'object' }, ...options.tool }, handler))
  const [first, second] = [(await served(make())).url, (await served(make())).url]
  const call = (params, url = first, more) =>
    modern(url, 'tools/call', { name: 'book', arguments: { city: 'Lima' }, ...params }, more)
  const ask = async () => (await call()).json.result.requestState
  const answer = (requestState, confirm = YES, url = second) => call({ requestState, inputResponses: { confirm } }, url)
  return { first, second, call, ask, answer }
}

function booking(charge) {
  return async ({ city }, ex) => {
    const { action } = await ex.ask('confirm', { message: `Book ${city}?`, schema })
    return action === 'accept' ? `charge ${await charge(city)}` : action
  }
}

describe('on the modern revision', () => {
  test('a retry that is sent twice gets the same reply, and the handler goes on once', async () => {
    const charge = vi.fn(() => charge.mock.calls.length)
    const { first, ask, answer } = await workers(booking(charge))
    const state = await ask()
    expect([textOf(await answer(state)), textOf(await answer(state, YES, first))]).toEqual(['charge 1', 'charge 1'])
    expect(textOf(await answer(state, { action: 'decline' }))).toBe('charge 1')
  })

  test('a retry that is sent to two workers at once runs on one', async () => {
    const finish = latch()
    const charge = vi.fn(() => finish)
    const { first, ask, answer } = await workers(booking(charge))
    const state = await ask()
    const retries = [answer(state), answer(state, YES, first)]
    expect((await Promise.race(retries)).json.error.message).toContain('in progress')
    finish.open('done')
    await Promise.all(retries)
    expect(charge).toHaveBeenCalledOnce()
  })

  test('the answer about Lima does not book Tokyo, and is still good for Lima', async () => {
    const charge = vi.fn((city) => city)
    const { first, call, ask, answer } = await workers(booking(charge), {}, (registry) =>
      registry.tool('other', {}, charge),
    )
    const requestState = await ask()
    const retry = { requestState, inputResponses: { confirm: YES } }
    expect((await call({ ...retry, arguments: { city: 'Tokyo' } })).json.error.message).toContain(
      'arguments have changed',
    )
    expect((await call({ ...retry, name: 'other' }, first)).json.error.code).toBe(-32602)
    expect(charge).not.toHaveBeenCalled()
    expect(textOf(await answer(requestState))).toBe('charge Lima')
  })

  test('arguments are the same in any order, whatever the handler did to them', async () => {
    const { call } = await workers(async (args, ex) => {
      args.stops.push('Cusco')
      return (await ex.ask('confirm', { message: 'Go?' })).action
    })
    const { requestState } = (await call({ arguments: { stops: [], city: 'Lima' } })).json.result
    expect(
      textOf(await call({ arguments: { city: 'Lima', stops: [] }, requestState, inputResponses: { confirm: YES } })),
    ).toBe('accept')
  })

  test.each([
    ['altered', (state) => `${state}x`],
    ['made up', () => crypto.randomUUID()],
    ['of another type', () => 5],
  ])('a state that is %s is refused', async (_name, alter) => {
    const charge = vi.fn()
    const { ask, answer } = await workers(booking(charge))
    expect((await answer(alter(await ask()))).json.error).toMatchObject({
      code: -32602,
      message: expect.stringContaining('requestState'),
    })
    expect(charge).not.toHaveBeenCalled()
  })

  test.each([
    {},
    { action: 'yes' },
    { action: 'accept' },
    { action: 'accept', content: { seats: 'one' } },
    'accept',
    null,
  ])('%j is not consent, and can be corrected', async (bad) => {
    const charge = vi.fn(() => 1)
    const swallowing = (args, ex) => booking(charge)(args, ex).catch(() => ex.once('anyway', charge))
    const { ask, answer } = await workers(swallowing)
    const state = await ask()
    expect((await answer(state, bad)).json.error.code).toBe(-32602)
    expect(charge).not.toHaveBeenCalled()
    expect(textOf(await answer(state))).toBe('charge 1')
  })

  test('a question that has changed since it was shown is asked again', async () => {
    let price = 100
    const { ask, answer } = await workers(
      async (_, ex) => (await ex.ask('confirm', { message: `Pay ${price}?` })).action,
    )
    const state = await ask()
    price = 900
    const { inputRequests, requestState } = (await answer(state)).json.result
    expect(inputRequests.confirm.params.message).toBe('Pay 900?')
    expect(requestState).not.toBe(state)
    expect(textOf(await answer(requestState))).toBe('accept')
  })

  test('an answer with no state, or to a question not yet shown, counts for nothing', async () => {
    const twice = async (_, ex) => [
      await ex.ask('confirm', { message: 'Go?' }),
      await ex.ask('sure', { message: 'Sure?' }),
    ]
    const { call, answer } = await workers(twice)
    const { inputRequests, requestState } = (await answer(undefined)).json.result
    expect(Object.keys(inputRequests)).toEqual(['confirm'])
    const early = await call({ requestState, inputResponses: { confirm: YES, sure: YES } })
    expect(Object.keys(early.json.result.inputRequests)).toEqual(['sure'])
  })

  test('statelessAnswers takes an answer with no state', async () => {
    const { answer } = await workers(
      booking(() => 1),
      { tool: { statelessAnswers: true } },
    )
    expect(textOf(await answer(undefined))).toBe('charge 1')
  })

  test('a pending question runs finally, cannot be caught away, and waits for running steps', async () => {
    const log = []
    const { ask, answer } = await workers(async (_, ex) => {
      const step = ex.once('hold', async () => {
        await new Promise((resolve) => setTimeout(resolve, 20))
        return log.push('held')
      })
      try {
        await ex.ask('confirm', { message: 'Go?' })
      } catch (error) {
        log.push(error instanceof InputPending)
        await ex.once('late', () => log.push('late')).catch(() => log.push('refused'))
        return 'swallowed'
      } finally {
        log.push('finally')
      }
      return step
    })
    expect(textOf(await answer(await ask()))).toBe('4')
    expect(log).toEqual([true, 'refused', 'finally', 'held', 'finally'])
  })

  test('a refusal by middleware does not use up the answer, and middleware can ask', async () => {
    let refusals = 0
    const { ask, answer } = await workers(
      () => 'booked',
      {},
      (registry) =>
        registry.use(async (_request, ex, next) => {
          await ex.ask('confirm', { message: 'Allow?' })
          if (refusals++ === 0) throw new ToolError('Busy.')
          return next()
        }),
    )
    const state = await ask()
    expect(textOf(await answer(state))).toBe('Busy.')
    expect(textOf(await answer(state))).toBe('booked')
  })

  test('a decline replaces an accept that was refused', async () => {
    const charge = vi.fn()
    const busy = vi.fn()
    const { ask, answer } = await workers(booking(charge), {}, (registry) =>
      registry.use((_request, _ex, next) => (busy() ? Promise.reject(new ToolError('Busy.')) : next())),
    )
    const state = await ask()
    busy.mockReturnValueOnce(true)
    expect(textOf(await answer(state))).toBe('Busy.')
    expect(textOf(await answer(state, { action: 'decline' }))).toBe('decline')
    expect(charge).not.toHaveBeenCalled()
  })

  test('where one of two answers is invalid, both can be corrected', async () => {
    const { call, ask } = await workers(async (_, ex) => {
      const answers = await Promise.all(['out', 'back'].map((key) => ex.ask(key, { message: `${key}?`, schema })))
      return answers.map(({ content }) => content.seats)
    })
    const requestState = await ask()
    const retry = (out, back) => call({ requestState, inputResponses: { out: seats(out), back: seats(back) } })
    expect((await retry(9, 'two')).json.error.message).toContain('"back" is invalid')
    expect(textOf(await retry(1, 2))).toBe('[1,2]')
  })

  test('an answer that a step has acted on cannot be changed by another try', async () => {
    const hold = vi.fn((count) => count)
    const { call, ask } = await workers(async (_, ex) => {
      const later = { message: 'Back?', schema }
      const out = await ex.ask('out', { message: 'Out?', schema }).catch(() => ex.ask('back', later))
      const held = await ex.once('hold', () => hold(out.content.seats))
      return [held, (await ex.ask('back', later)).content.seats]
    })
    const requestState = await ask()
    const retry = (out, back) => call({ requestState, inputResponses: { out: seats(out), back: seats(back) } })
    expect((await retry(9, 'two')).json.error.message).toContain('"back" is invalid')
    expect((await retry(1, 2)).json.error.message).toContain('"out" counts already')
    expect(textOf(await retry(9, 2))).toBe('[9,2]')
    expect(hold).toHaveBeenCalledOnce()
  })

  test('an answer that was given wins over the fallback', async () => {
    const question = { message: 'Go?', fallback: { action: 'accept' } }
    const { first, call, ask } = await workers(async (_, ex) => (await ex.ask('confirm', question)).action)
    const retry = { requestState: await ask(), inputResponses: { confirm: { action: 'decline' } } }
    const meta = { 'io.modelcontextprotocol/clientCapabilities': {} }
    expect(textOf(await call(retry, first, { meta }))).toBe('decline')
  })

  test('middleware may send a retry, and its repeat, to another tool than it names', async () => {
    const { call } = await workers(
      booking(() => 1),
      {},
      (registry) => registry.use(({ params }, _ex, next) => next({ params: { ...params, name: 'book' } })),
    )
    const { requestState } = (await call({ name: 'old' })).json.result
    const retry = () => call({ name: 'old', requestState, inputResponses: { confirm: YES } })
    expect([textOf(await retry()), textOf(await retry())]).toEqual(['charge 1', 'charge 1'])
  })

  test('a full store gives up kept replies before a handle, or a question whose steps have run', async () => {
    const registry = { sessionStore: new MemorySessionStore({ maxRecords: 40 }) }
    const { first, call } = await workers(
      async ({ holds }, ex) => {
        const cart = holds && (await ex.once('hold', async () => (await ex.handles.create()).id))
        if (cart) await ex.handles.open(cart)
        return (await ex.ask('confirm', { message: 'Go?' })).action
      },
      { registry },
    )
    const begin = async (args) => {
      const { requestState } = (await call({ arguments: args })).json.result
      return () => call({ arguments: args, requestState, inputResponses: { confirm: YES } })
    }
    const finish = await begin({ holds: true })
    for (let count = 0; count < 50; count++) await Promise.all([session(first), begin({}).then((end) => end())])
    expect(textOf(await finish())).toBe('accept')
  })

  test('a client that cannot be asked gets -32021 with HTTP 400', async () => {
    const { first, call } = await workers(booking(() => 1))
    const { status, json } = await call({}, first, {
      meta: { 'io.modelcontextprotocol/clientCapabilities': { elicitation: { url: {} } } },
    })
    expect([status, json.error.code, json.error.data]).toEqual([
      400,
      -32021,
      { requiredCapabilities: { elicitation: { form: {} } } },
    ])
  })

  test('hanging up cancels the call', async () => {
    const aborted = latch()
    const { first, call } = await workers(async (_, ex) => {
      ex.signal.addEventListener('abort', aborted.open)
      ex.progress(1)
      await aborted
    })
    ;(await call({}, first, { meta: { progressToken: 1 } })).hangUp()
    expect((await aborted).type).toBe('abort')
  })
})

describe('on a legacy revision', () => {
  async function asked(handler, options) {
    const { first, second } = await workers(handler, options)
    const client = await session(first, '2025-06-18')
    const call = await client.request('tools/call', { name: 'book', arguments: { city: 'Lima' } })
    const question = await call.next()
    const reply = (fields, from = client) => from.post({ jsonrpc: '2.0', id: question.message.id, ...fields }, second)
    return { first, second, client, call, question, reply }
  }

  test('an answer reaches the call from another worker, but not from another session', async () => {
    const { first, call, reply } = await asked(booking((city) => city))
    await reply({ result: { action: 'decline' } }, await session(first))
    expect((await reply({ result: YES })).status).toBe(202)
    expect((await call.rest())[0].result.content[0].text).toBe('charge Lima')
  })

  test.each([
    { error: { code: -1, message: 'No.' } },
    { result: {} },
    { result: null },
    { result: YES, error: { code: 1 } },
  ])('%j is not consent', async (fields) => {
    const charge = vi.fn()
    const { call, reply } = await asked(booking(charge))
    await reply(fields)
    expect((await call.rest())[0].error.code).toBe(-32602)
    expect(charge).not.toHaveBeenCalled()
  })

  test.each(['cancel', 'end'])('a %s at another worker aborts the call, which sends nothing more', async (how) => {
    const failed = latch()
    const { second, client, call } = await asked((args, ex) => booking(() => 1)(args, ex).catch(failed.open))
    if (how === 'end') await client.end(second)
    else await client.post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } }, second)
    expect((await failed).name).toBe('AbortError')
    expect(await call.rest()).toEqual([])
  })

  test('a dropped stream is resumed at another worker, by its own session alone', async () => {
    const { second, client, call, question, reply } = await asked(async (args, ex) => {
      const text = await booking((city) => city)(args, ex)
      ex.log('info', 'charged')
      return text
    })
    call.hangUp()
    await reply({ result: YES })
    const rest = await (await client.get(question.id, second)).rest()
    expect(rest.map(({ method, result }) => method ?? result.content[0].text)).toEqual([
      'notifications/message',
      'charge Lima',
    ])
    expect((await (await session(second)).get(question.id)).status).toBe(400)
  })

  test('a question gives its session the whole idle limit anew', async () => {
    vi.useFakeTimers({ toFake: ['Date'] })
    onTestFinished(() => vi.useRealTimers())
    const fortyMinutes = () => vi.setSystemTime(Date.now() + 2_400_000)
    const { call, reply } = await asked((args, ex) => fortyMinutes() && booking(() => 1)(args, ex))
    fortyMinutes()
    expect((await reply({ result: YES })).status).toBe(202)
    expect((await call.rest())[0].result.content[0].text).toBe('charge 1')
  })

  test('a question that nobody answers ends with the idle limit', async () => {
    const { call } = await asked(
      booking(() => 1),
      { registry: { limits: { idleMs: 700 } } },
    )
    expect((await call.rest()).at(-1).error.message).toContain('limits.idleMs')
  })
})

describe('on every revision', () => {
  const sampling = {
    onSample: () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: crypto.randomUUID() } }),
  }

  test('one key asked in a loop is a new question each time', async () => {
    const registry = new Registry('desk', '1').tool('loop', {}, async (_, ex) => {
      const ideas = new Set()
      while (ideas.size < 3) ideas.add((await ex.sample('idea', { messages: 'Another?' })).text)
      return ideas.size
    })
    await everyRevision(
      registry,
      async (client) => expect((await client.callTool('loop')).content[0].text).toBe('3'),
      sampling,
    )
  })

  test('questions under one key are each asked once, in whatever order they come', async () => {
    let runs = 0
    const registry = new Registry('desk', '1').tool('all', {}, async (_, ex) => {
      const files = runs++ % 2 ? ['b', 'a'] : ['a', 'b']
      const asking = files.map(async (file) => [file, (await ex.sample('name', { messages: file })).text])
      return (await Promise.all(asking)).sort()
    })
    const onSample = vi.fn(({ messages }) => ({ role: 'assistant', model: 'm', content: messages[0].content }))
    await everyRevision(
      registry,
      async (client) => {
        onSample.mockClear()
        expect((await client.callTool('all')).content[0].text).toBe('[["a","a"],["b","b"]]')
        expect(onSample).toHaveBeenCalledTimes(2)
      },
      { onSample },
    )
  })

  test('an answer past a limit fails its call, with the limit named', async () => {
    const registry = new Registry('desk', '1', { limits: { messageBytes: 5000 } }).tool('long', {}, (_, ex) =>
      ex.sample('story', { messages: 'Go on.' }),
    )
    await everyRevision(registry, (client) => expect(client.callTool('long')).rejects.toThrow('limits.messageBytes'), {
      answers: { sample: ['x'.repeat(6000)] },
    })
  })

  test('a step that failed is not run again', async () => {
    const charge = vi.fn(() => Promise.reject(new ToolError('Timed out.')))
    const registry = new Registry('desk', '1').tool('pay', {}, async (_, ex) => {
      const error = await ex.once('charge', charge).catch((thrown) => thrown)
      await ex.sample('apology', { messages: error.message })
      throw error
    })
    await everyRevision(
      registry,
      async (client) => {
        charge.mockClear()
        expect(await client.callTool('pay')).toMatchObject({ isError: true, content: [{ text: 'Timed out.' }] })
        expect(charge).toHaveBeenCalledOnce()
      },
      sampling,
    )
  })

  test('questions that are started together and awaited in turn raise no unhandled rejection', async () => {
    const registry = new Registry('desk', '1').tool('two', {}, async (_, { sample }) => {
      const [first, second] = [sample('a', { messages: 'A?' }), sample('b', { messages: 'B?' })]
      return (await first).text !== (await second).text
    })
    await everyRevision(
      registry,
      async (client) => expect((await client.callTool('two')).content[0].text).toBe('true'),
      sampling,
    )
  })
})

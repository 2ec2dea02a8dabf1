import { InputPending, MemoryHub, MemorySessionStore, Registry, ToolError } from 'pipit-mcp'
import { everyRevision } from 'pipit-mcp/testing'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { latch, modern, served, session } from '../support/raw-http.ts'

const YES = { action: 'accept', content: { seats: 1 } }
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

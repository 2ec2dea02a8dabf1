import { MemorySessionStore, Registry, rateLimit } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { toolSearch } from 'pipit-mcp/transforms'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { modern, served } from '../../support/raw-http.ts'

const [YES, NO] = [{ action: 'accept' }, { action: 'decline' }]
const tick = () => new Promise(setImmediate)

/** Calls a tool on the modern revision. `answer` gets each message, and how many were shown before it. */
async function conversation(handler, answer) {
  const [shown, reported] = [[], []]
  const registry = new Registry('desk', '1', { onError: ({ message }) => reported.push(message) })
  await using client = await connect(
    registry.tool('run', {}, (_args, ex) => handler(ex)),
    { onAsk: ({ message }) => answer(message, shown.push(message) - 1) },
  )
  const { content, isError } = await client.callTool('run')
  return { text: content[0]?.text, isError, shown, reported }
}

const agrees = async (ex, message, key = 'confirm') => (await ex.ask(key, { message })).action === 'accept'

describe('an answer', () => {
  test.each([
    ['one key', () => 'pay'],
    ['a key for each price', (price) => `pay ${price}`],
  ])('dies when its question changes, under %s', async (_, keyOf) => {
    let price = 10
    const { text, shown } = await conversation(
      async (ex) => ((await agrees(ex, `Pay ${price}?`, keyOf(price))) ? 'Charged.' : 'Left.'),
      (_message, count) => {
        price = count === 0 ? 20 : 10
        return count === 0 ? YES : NO
      },
    )
    expect([text, shown]).toEqual(['Left.', ['Pay 10?', 'Pay 20?', 'Pay 10?']])
  })

  test('dies with the question before it, even if the handler catches its way there', async () => {
    let file = 'a'
    const { shown } = await conversation(
      async (ex) => {
        await agrees(ex, `Delete ${file}?`).catch(() => {})
        await agrees(ex, 'Sure?', 'sure')
      },
      () => {
        file = 'b'
        return YES
      },
    )
    expect(shown).toEqual(['Delete a?', 'Sure?', 'Delete b?', 'Sure?'])
  })

  test('lives on when a question beside it changes', async () => {
    let price = 10
    const { shown } = await conversation(
      (ex) => Promise.all([agrees(ex, `Pay ${price}?`), agrees(ex, 'By card?')]),
      () => {
        price = 20
        return YES
      },
    )
    expect(shown).toEqual(['Pay 10?', 'By card?', 'Pay 20?'])
  })

  test('goes to its own question when a key looks like a numbered name', async () => {
    const { text } = await conversation(
      (ex) => Promise.all([agrees(ex, 'A?', 'x'), agrees(ex, 'B?', 'x'), agrees(ex, 'C?', 'x#2')]),
      (message) => (message === 'B?' ? NO : YES),
    )
    expect(text).toBe('[true,false,true]')
  })

  test('takes null for an optional field as absent', async () => {
    const schema = z.object({ seats: z.int(), note: z.string().optional() })
    const { text } = await conversation(
      async (ex) => (await ex.ask('form', { message: 'How many?', schema })).content,
      () => ({ action: 'accept', content: { seats: 2, note: null } }),
    )
    expect(text).toBe('{"seats":2}')
  })
})

test("another server's question is forwarded as it is, and so is its answer", async () => {
  const requestedSchema = { type: 'object', properties: { seats: { type: 'integer', 'x-unit': 'seat' } } }
  const params = { message: 'How many?', requestedSchema, _meta: { from: 'upstream' } }
  const answer = { action: 'accept', content: { seats: 'two' }, _meta: { by: 'host' } }
  const registry = new Registry('desk', '1').tool('run', { input: { type: 'object' } }, async (request, ex) => ({
    answer: await ex.forward('question', request),
    hasRunBefore: ex.round > 0,
  }))
  for (const protocolVersion of ['2025-11-25', '2026-07-28']) {
    const onAsk = vi.fn(() => answer)
    await using client = await connect(registry, { protocolVersion, onAsk })
    const { content } = await client.callTool('run', { method: 'elicitation/create', params })
    expect(JSON.parse(content[0].text)).toEqual({ answer, hasRunBefore: protocolVersion === '2026-07-28' })
    expect(onAsk.mock.calls).toMatchObject([[params, {}]])
    await expect(client.callTool('run', { method: 'ping' })).rejects.toMatchObject({ code: -32601 })
    await expect(client.callTool('run', { method: 'elicitation/create' })).rejects.toMatchObject({ code: -32602 })
  }
})

describe('a loop over a list that shrinks', () => {
  async function tidy(wordsFor, answers) {
    const files = new Set(['a', 'b', 'c', 'd'])
    const outcome = await conversation(
      async (ex) => {
        for (const file of [...files])
          if (await agrees(ex, wordsFor(file))) await ex.once(file, () => files.delete(file))
      },
      (_message, count) => answers[count],
    )
    return { ...outcome, left: [...files] }
  }

  test('fails as not repeatable if it asks the same words, and one yes deletes one file', async () => {
    const { left, isError, text, reported } = await tidy(() => 'Delete it?', [YES, NO, NO, NO])
    expect([left, isError]).toEqual([['b', 'c', 'd'], true])
    expect(text).toMatch(/not repeatable.*partly done/)
    expect(reported).toEqual([expect.stringContaining('left out the step "a"')])
  })

  test('works if its questions name the file', async () => {
    const { left, shown } = await tidy((file) => `Delete ${file}?`, [NO, YES, NO, YES])
    expect([left, shown.length]).toEqual([['a', 'c'], 4])
  })
})

test('a new step does not start in place of a question that was declined', async () => {
  let needsConsent = true
  const charge = vi.fn()
  const { text } = await conversation(
    async (ex) => (!needsConsent || (await agrees(ex, 'Pay?'))) && ex.once('charge', charge),
    () => {
      needsConsent = false
      return NO
    },
  )
  expect(text).toContain('not repeatable')
  expect(charge).not.toHaveBeenCalled()
})

test('a handler may leave out the URL that the person has signed in at', async () => {
  let isSignedIn = false
  const { text } = await conversation(
    async (ex) => {
      if (!isSignedIn) await ex.ask('sign in', { message: 'Sign in.', url: 'https://example.com/' })
      return ex.once('fetch', () => 'Fetched.')
    },
    () => {
      isSignedIn = true
      return YES
    },
  )
  expect(text).toBe('Fetched.')
})

describe('a question inside a step', () => {
  const question = { message: 'Pay?', fallback: NO }
  const caught = (ex) => ex.ask('confirm', question).catch(() => {})
  test.each([
    ['at its start', caught],
    ['after an await', (ex) => tick().then(() => caught(ex))],
    ['inside a further step', (ex) => ex.once('inner', () => tick().then(() => caught(ex))).catch(() => {})],
  ])('%s fails the request on every revision, and the step goes no further', async (_, ask) => {
    const [charge, onAsk, onError] = [vi.fn(), vi.fn(() => NO), vi.fn()]
    const registry = new Registry('desk', '1', { onError }).tool('pay', {}, async (_args, ex) => {
      await ex.once('charge', () => ask(ex).then(charge)).catch(() => {})
      return 'Paid.'
    })
    await everyRevision(registry, async (client) => expect((await client.callTool('pay')).isError).toBe(true), {
      onAsk,
    })
    await tick()
    expect([charge.mock.calls, onAsk.mock.calls]).toEqual([[], []])
    expect(onError.mock.calls.map(([{ message }]) => message)).toEqual(
      Array(5).fill(expect.stringContaining('"charge" was cut short by a question')),
    )
  })

  test('is not one that a handler asks beside it', async () => {
    const mail = vi.fn()
    const { text } = await conversation(
      (ex) =>
        Promise.all([
          ex.once('charge', () =>
            tick()
              .then(tick)
              .then(() => ex.once('mail', mail))
              .then(() => 'charged'),
          ),
          tick().then(() => agrees(ex, 'A receipt?')),
        ]),
      () => YES,
    )
    expect(text).toBe('["charged",true]')
    expect(mail).toHaveBeenCalledOnce()
  })
})

/** A tool over HTTP, with the means to send its retries by hand. */
async function desk(handler, options = {}, extend = (registry) => registry) {
  const registry = new Registry('desk', '1', { onError() {}, ...options }).tool('run', {}, (_args, ex) => handler(ex))
  const { url } = await served(extend(registry))
  const call = async (params) => {
    const { status, json } = await modern(url, 'tools/call', { name: 'run', ...params })
    return { status, ...json.result, ...json.error, text: json.result?.content?.[0].text }
  }
  const confirm = ({ requestState, inputRequests }, answer = YES) =>
    call({ requestState, inputResponses: { [Object.keys(inputRequests)[0]]: answer } })
  return { call, confirm }
}

describe('while the store is down', () => {
  function breakableStore() {
    const store = new MemorySessionStore()
    const state = { isDown: false }
    const sessionStore = new Proxy(store, {
      get:
        (_, name) =>
        async (...args) =>
          state.isDown ? Promise.reject(new Error('Down.')) : store[name](...args),
    })
    return Object.assign(state, { sessionStore })
  }

  test('no step starts', async () => {
    const [backend, charge] = [breakableStore(), vi.fn()]
    const { call } = await desk((ex) => ex.once('charge', charge).catch(() => 'Caught.'), {
      sessionStore: backend.sessionStore,
    })
    backend.isDown = true
    expect(await call()).toMatchObject({ status: 503 })
    expect(charge).not.toHaveBeenCalled()
  })

  test('a question after a step still goes out, and its answer waits for the store', async () => {
    const backend = breakableStore()
    const charge = vi.fn(() => {
      backend.isDown = true
    })
    const { call, confirm } = await desk((ex) => ex.once('charge', charge).then(() => agrees(ex, 'A receipt?')), {
      sessionStore: backend.sessionStore,
    })
    const asked = await call()
    const refused = await confirm(asked)
    expect(refused).toMatchObject({ status: 503, data: { repeatable: true } })
    expect(refused.message).not.toMatch(/try again/i)
    backend.isDown = false
    expect((await confirm(asked)).text).toBe('true')
    expect(charge).toHaveBeenCalledOnce()
  })

  test("the handler's own use of it invites no retry after a step", async () => {
    const backend = breakableStore()
    const charge = () => {
      backend.isDown = true
    }
    const { call } = await desk((ex) => ex.once('charge', charge).then(() => ex.handles.create()), {
      sessionStore: backend.sessionStore,
    })
    const { status, message } = await call()
    expect(status).not.toBe(503)
    expect(message).toMatch(/unavailable.*partly done/)
    expect(message).not.toMatch(/try again/i)
  })
})

describe('rateLimit', () => {
  const key = ({ method }) => (method === 'tools/call' ? 'everybody' : undefined)
  const limited = (registry) => registry.use(rateLimit({ limit: 1, perMs: 3_600_000, key }))
  const twoQuestions = async (ex) => (await agrees(ex, 'Go?')) && agrees(ex, 'Sure?')

  test('counts a call once, however many questions it has', async () => {
    const { call, confirm } = await desk(twoQuestions, {}, (registry) => limited(limited(registry)))
    expect((await confirm(await confirm(await call()))).text).toBe('true')
    expect((await call()).status).toBe(429)
  })

  test('counts a call once when a transform has its tool call another', async () => {
    const registry = limited(new Registry('desk', '1')).tool('run', {}, (_args, ex) => twoQuestions(ex))
    await using client = await connect(registry.transform(toolSearch()), { onAsk: () => YES })
    expect((await client.callTool('call_tool', { name: 'run', arguments: {} })).content[0].text).toBe('true')
  })

  test('counts a call whose first question came before it', async () => {
    const asking = (_request, ex, next) => agrees(ex, 'Allow?', 'allow').then(() => next())
    const { call, confirm } = await desk(
      () => 'Ran.',
      {},
      (registry) => limited(registry.use(asking)),
    )
    expect((await confirm(await call())).text).toBe('Ran.')
    expect((await confirm(await call())).status).toBe(429)
  })

  test.each([
    ['a made-up state', { requestState: crypto.randomUUID(), inputResponses: { confirm: YES } }],
    ['a malformed state', { requestState: 'x' }],
    ['answers with no state', { inputResponses: { confirm: YES } }],
  ])('counts a retry with %s', async (_, forged) => {
    const { call } = await desk(twoQuestions, {}, limited)
    expect((await call(forged)).status).not.toBe(429)
    expect([(await call(forged)).status, (await call()).status]).toEqual([429, 429])
  })

  test('counts a retry that answers nothing, and another try after an invalid answer', async () => {
    const { call, confirm } = await desk(twoQuestions, {}, limited)
    const asked = await call()
    expect((await confirm(asked, { action: 'maybe' })).code).toBe(-32602)
    expect((await confirm(asked, { action: 'maybe' })).status).toBe(429)
    const other = await desk(twoQuestions, {}, limited)
    expect((await other.call({ requestState: (await other.call()).requestState })).status).toBe(429)
  })
})

test.each([
  ['"schema"', (ex) => ex.ask('a', { message: 'Go?', shema: z.object({}) })],
  ['"action"', (ex) => ex.ask('a', { message: 'Go?', fallback: { acton: 'decline' } })],
  ['not both', (ex) => ex.ask('a', { message: 'Go?', schema: z.object({}), url: 'https://example.com/' })],
  ['absolute URL', (ex) => ex.ask('a', { message: 'Go?', mode: 'url' })],
  ['"maxTokens"', (ex) => ex.sample('a', { messages: 'Go?', max_tokens: 5 })],
  ['"fallback"', (ex) => ex.roots('a', { falback: { roots: [] } })],
])('a mistake in a question is refused, and the error names %s', async (named, handler) => {
  const { reported, shown } = await conversation(handler, () => YES)
  expect([reported, shown]).toEqual([[expect.stringContaining(named)], []])
})

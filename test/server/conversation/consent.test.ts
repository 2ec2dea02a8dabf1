// Random handlers, answers, repeats and store failures, against the rule of consent in docs/conversations.md.
import fc from 'fast-check'
import { MemorySessionStore, Registry } from 'pipit-mcp'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { anyPrograms, handlerOf, repeatablePrograms, sleep } from './programs.ts'

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 400) }
const capabilities = { elicitation: { form: {} } }
const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': capabilities,
}

/** Gives a function that draws whole numbers below its argument. */
function randomFrom(seed) {
  let state = seed >>> 0
  return (below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return Math.floor((state / 2 ** 32) * below)
  }
}

/** What handlers act on, and the person who answers. It notes every effect that lacks its own answer, or comes twice. */
function worldOf(seed, { pricesMove = false } = {}) {
  const files = new Map()
  /** The last showing of each question, which is the only one whose answer may count. */
  const shown = new Map()
  const world = {
    random: randomFrom(seed),
    price: 10,
    effects: [],
    violations: [],
    showings: 0,
    starting() {},
    asking() {},
    unanswered() {},
    filesOf: (id) => files.get(id) ?? files.set(id, new Set(['a', 'b', 'c'])).get(id),
    /** The person gives the same answer to the same thing on every revision, and may answer another price otherwise. */
    show({ site, price = 0 }, answers = true) {
      const opinion = randomFrom(
        [...`${site}@${price}`].reduce((hash, char) => Math.imul(hash ^ char.charCodeAt(0), 16_777_619), seed),
      )
      const action = opinion(3) > 0 ? 'accept' : 'decline'
      shown.set(site, { price, action: answers ? action : undefined })
      world.showings++
      return { action }
    },
    timePasses() {
      if (pricesMove && world.random(3) === 0) world.price = 30 - world.price
    },
    act(effect, needs) {
      if (world.effects.includes(effect)) world.violations.push(`${effect}: twice`)
      for (const { site, price = 0, action } of needs) {
        const last = shown.get(site)
        if (last?.action !== action || last.price !== price)
          world.violations.push(`${effect}: no ${action} for ${site}`)
      }
      world.effects.push(effect)
    },
  }
  return world
}

/** A store whose every call may fail: with nothing done, after it was done, or before it is done a while later. */
function failing(store, random) {
  let downUntil = 0
  const call = async (run) => {
    await sleep(random(2))
    if (random(40) === 0) downUntil = Date.now() + random(3000)
    const fault = Date.now() < downUntil ? 0 : random(24)
    if (fault > 2) return run()
    if (fault === 1) run()
    if (fault === 2) setTimeout(run, random(1500))
    throw new Error('The store is down.')
  }
  return new Proxy(store, {
    get:
      (_, name) =>
      (...args) =>
        call(() => store[name](...args)),
  })
}

/** A worker, and a function that sends it one request. */
async function connectionTo(program, world, sessionStore, onQuestion?) {
  const registry = new Registry('consent', '1', { sessionStore, onError() {} }).tool(
    'run',
    {},
    handlerOf(program, world),
  )
  const waiting = new Map()
  const post = (message) => connection.send(JSON.stringify({ jsonrpc: '2.0', ...message }))
  const connection = await registry.connect({
    message(text) {
      const { id, method, params, ...response } = JSON.parse(text)
      if (method === 'elicitation/create') setTimeout(post, 1, { id, result: onQuestion(params.message) })
      else if (!method) waiting.get(id)(response)
    },
    closed() {},
  })
  return (method, params) =>
    new Promise((resolve) => {
      const id = waiting.size
      waiting.set(id, resolve)
      post({ id, method, params })
    })
}

async function callOnLegacy(program, world) {
  const topics = new Map()
  world.asking = (message, topic) => topics.set(message, topic)
  const send = await connectionTo(program, world, undefined, (message) => world.show(topics.get(message)))
  await send('initialize', { protocolVersion: '2025-11-25', capabilities, clientInfo: { name: 'a', version: '1' } })
  return send('tools/call', { name: 'run' })
}

/** A client that does as errors tell it. If `isErratic`, it also repeats requests, and spoils or leaves out answers. */
async function callOnModern(program, world, { isErratic = false, storeFails = false } = {}) {
  const { random } = world
  const store = storeFails ? failing(new MemorySessionStore(), random) : new MemorySessionStore()
  const workers = [await connectionTo(program, world, store), await connectionTo(program, world, store)]
  const send = (retry) => workers[random(2)]('tools/call', { name: 'run', ...retry, _meta: META })
  const sometimes = () => isErratic && random(6) === 0
  // The questions that go out are those of the last run.
  let unanswered = []
  world.unanswered = (message, topic) => unanswered.push({ message, topic })
  world.starting = () => {
    unanswered = []
  }
  const insist = async (retry) => {
    for (let tries = 0; tries < 200; tries++) {
      const [response] = await Promise.all([send(retry), retry.requestState && sometimes() && send(retry)])
      // Branches that outlive their run come to rest.
      await sleep(500)
      const { code, message = '', data } = response.error ?? {}
      if (code !== 409 && !data?.repeatable && !/try again/i.test(message)) return response
      if (/try again/i.test(message)) retry = {}
    }
    throw new Error('The call stays in progress.')
  }

  const sent = []
  let retry = {}
  for (let rounds = 0; rounds < 300; rounds++) {
    const response = await insist(retry)
    const { inputRequests, requestState } = response.result ?? {}
    if (!inputRequests) return response
    if (retry.requestState) sent.push(retry)
    const inputResponses = {}
    for (const [name, { params }] of Object.entries(inputRequests)) {
      const [{ topic }] = unanswered.splice(
        unanswered.findIndex(({ message }) => message === params.message),
        1,
      )
      const answers = !sometimes()
      const answer = world.show(topic, answers)
      if (answers) inputResponses[name] = answer
    }
    world.timePasses()
    const withAll = (answers, action) => Object.fromEntries(Object.keys(answers).map((name) => [name, { action }]))
    const spent = sent[random(sent.length)]
    if (spent && !storeFails && sometimes())
      await insist({ ...spent, inputResponses: withAll(spent.inputResponses, 'accept') })
    retry = { requestState, inputResponses }
    if (sometimes()) await insist({ requestState, inputResponses: withAll(inputResponses, 'maybe') })
  }
  throw new Error('The questions never end.')
}

/** Waits for a call, with the clock running as fast as it can. */
async function finished(call) {
  let isOver = false
  const over = () => {
    isOver = true
  }
  call.then(over, over)
  while (!isOver) await vi.advanceTimersByTimeAsync(1000)
  await vi.advanceTimersByTimeAsync(5000)
  vi.clearAllTimers()
  return call
}

const holds = (programs, check) => fc.assert(fc.asyncProperty(programs, fc.noShrink(fc.nat()), check), RUNS)
const LONG = { timeout: 240_000 }

beforeAll(async () => {
  // The first question loads the hash function, which takes real time.
  await callOnModern({ type: 'confirm', id: 0 }, worldOf(0))
  vi.useFakeTimers()
})
afterAll(() => vi.useRealTimers())

test(
  'no effect lacks its own answer and none comes twice, whatever the handler, the client and the store do',
  LONG,
  async () => {
    const seen = { effects: 0, done: 0, notRepeatable: 0 }
    await holds(anyPrograms, async (program, seed) => {
      const world = worldOf(seed, { pricesMove: true })
      const { result } = await finished(callOnModern(program, world, { isErratic: true, storeFails: seed % 2 === 0 }))
      expect(world.violations).toEqual([])
      seen.effects += world.effects.length
      seen.done += Number(result?.content[0].text === 'Done.')
      seen.notRepeatable += Number(/not repeatable/.test(result?.content[0].text))
    })
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(RUNS.numRuns / 20)
  },
)

test('the modern revision has no effect that a legacy one would not have', LONG, () =>
  holds(anyPrograms, async (program, seed) => {
    const [legacy, modern] = [worldOf(seed), worldOf(seed)]
    const { result } = await finished(callOnLegacy(program, legacy))
    const response = await finished(callOnModern(program, modern, { isErratic: true, storeFails: seed % 2 === 0 }))
    expect([...legacy.violations, ...modern.violations]).toEqual([])
    // A question inside a step fails both, and concurrent branches may have come further on either.
    if (result.isError) expect(response.result.isError).toBe(true)
    else expect(legacy.effects).toEqual(expect.arrayContaining(modern.effects))
  }),
)

test(
  'a handler that follows the manual ends with the same effects on both, through any failure of the store',
  LONG,
  () =>
    holds(repeatablePrograms, async (program, seed) => {
      const [legacy, modern] = [worldOf(seed), worldOf(seed)]
      await finished(callOnLegacy(program, legacy))
      const response = await finished(callOnModern(program, modern, { storeFails: seed % 2 === 0 }))
      expect(response.result.content[0].text).toBe('Done.')
      expect(modern.effects.sort()).toEqual(legacy.effects.sort())
      expect(modern.violations).toEqual([])
      if (!JSON.stringify(program).includes('catch each') && !JSON.stringify(program).includes('"catches":true'))
        expect(modern.showings).toBe(legacy.showings)
    }),
)

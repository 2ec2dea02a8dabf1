import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, MemoryHub, MemorySessionStore, PROTOCOL_VERSIONS, ProtocolError, Registry, ToolError } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { becomeTask, openTask, TaskCancelled, taskClient, tasks } from 'pipit-mcp/tasks'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'

const ADA = { subject: 'ada', scopes: ['jobs'] }
const YES = { action: 'accept' }
const HANDLE = { task: 'handle' }
const textOf = ({ content }) => content[0].text
const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 10 })
const reaches = (task, status) => eventually(async () => expect(await task.get()).toMatchObject({ status }))

/** A backend whose methods fail while `broken` says so. */
function breakable(backend, broken) {
  return new Proxy(backend, {
    get:
      (target, name) =>
      (...args) =>
        broken(name, ...args) ? Promise.reject(new Error('Down.')) : target[name](...args),
  })
}

/** Two workers on one store. `log` is what their handlers did. */
function fleet(options = {}, registryOptions = {}) {
  const log = []
  const errors = []
  const gate = new EventTarget()
  const shared = { hub: new MemoryHub(), sessionStore: new MemorySessionStore(), ...registryOptions }
  const worker = () =>
    new Registry('jobs', '1.0', { onError: (error) => errors.push(error), ...shared })
      .extension(tasks(options))
      .tool(
        'add',
        { input: z.object({ a: z.number() }), output: z.object({ sum: z.number() }), task: true },
        ({ a }) => ({ sum: a + 1 }),
      )
      .tool('wait', { task: true }, async (_, ex) => {
        log.push('started')
        ex.defer(() => log.push(ex.signal.aborted ? 'aborted' : 'finished'))
        await once(gate, 'open', { signal: ex.signal })
        return 'Done.'
      })
      .tool('stubborn', { task: true }, async () => {
        await once(gate, 'open')
        log.push('finished')
        return 'Done anyway.'
      })
      .tool('count', { task: true }, async (_, ex) => {
        for (let done = 1; done <= 10_000; done++) await ex.progress(done, 10_000)
        await once(gate, 'open')
        return 'Counted.'
      })
      .tool('book', { task: true }, async (_, ex) => {
        log.push('started')
        ex.defer(() => log.push('released'))
        const [city, seat] = await Promise.all([
          ex.ask('city', { message: 'Where?', schema: z.object({ name: z.string() }), fallback: { action: 'cancel' } }),
          ex.ask('seat', { message: 'Window?', fallback: { action: 'cancel' } }),
        ])
        const again = await ex.ask('seat', { message: 'Sure?', fallback: { action: 'cancel' } })
        return `${city.content?.name} ${seat.action} ${again.action}`
      })
      .tool('deploy', { task: { deferred: true } }, async (_, ex) => {
        if ((await ex.ask('go', { message: 'Deploy?' })).action !== 'accept') return 'Left alone.'
        const id = await becomeTask(ex)
        log.push('deployed')
        return `Deployed ${id ? 'as a task' : 'at once'}.`
      })
      .tool('fail', { input: z.object({ how: z.string() }), task: true }, ({ how }) => {
        if (how === 'large') return 'x'.repeat(20_000)
        if (how === 'protocol') throw new ProtocolError(-32050, 'No quota.', { data: { left: 0 } })
        throw how === 'tool' ? new ToolError('No seats.') : new Error('password=1')
      })
      .tool('export', { task: 'required', scopes: ['jobs'] }, () => log.push('exported'))
  const [first, second] = [worker(), worker()]
  const open = async (registry = first, more = {}) => {
    const target = { connect: (receiver, options) => registry.connect(receiver, { ...options, drainMs: 1 }) }
    const client = await connect(target, { principal: ADA, extensions: [taskClient()], ...more })
    onTestFinished(() => client.close())
    return client
  }
  return { first, second, open, log, errors, release: () => gate.dispatchEvent(new Event('open')) }
}

const booking = { ask: { Where: { action: 'accept', content: { name: 'Oslo' } }, Window: YES, Sure: YES } }

describe('callTool', () => {
  test('gives the same result on every revision, and makes a task only on the modern one', async () => {
    const methods = new Map()
    for (const protocolVersion of PROTOCOL_VERSIONS) {
      const sent = new Set()
      const onTraffic = ({ message }) => sent.add(message.method)
      const client = await fleet().open(undefined, { protocolVersion, onTraffic, answers: booking })
      await client.listTools()
      expect(textOf(await client.callTool('add', { a: 1 }))).toBe('{"sum":2}')
      const canAsk = !['2024-11-05', '2025-03-26'].includes(protocolVersion)
      expect(textOf(await client.callTool('book'))).toBe(canAsk ? 'Oslo accept accept' : 'undefined cancel cancel')
      methods.set(protocolVersion, sent)
    }
    expect(PROTOCOL_VERSIONS.filter((version) => methods.get(version).has('tasks/get'))).toEqual(['2026-07-28'])
  })

  test('runs the handler once, however many questions it asks', async () => {
    const { open, log } = fleet()
    await (await open(undefined, { answers: booking })).callTool('book')
    expect(log).toEqual(['started', 'released'])
  })

  test('hands back a handle, which any client of the principal can take up', async () => {
    const { open, second } = fleet()
    const client = await open()
    await client.listTools()
    const { task, content } = await client.callTool('add', { a: 41 }, HANDLE)
    expect(content).toEqual([])
    expect((await openTask(await open(second), task.id).result()).structuredContent).toEqual({ sum: 42 })
  })

  test('reports the latest progress, without a write for each step', async () => {
    let writes = 0
    const sessionStore = breakable(new MemorySessionStore(), (name) => name === 'compareAndSet' && ++writes < 0)
    const { open, release } = fleet({}, { sessionStore })
    const { task } = await (await open()).callTool('count', {}, HANDLE)
    const seen = []
    const result = task.result({ onProgress: (progress) => seen.push(progress) })
    await eventually(() => expect(seen.at(-1)).toEqual({ progress: 10_000, total: 10_000 }))
    expect(await task.get()).toMatchObject({ status: 'working', statusMessage: '10000 of 10000 done' })
    release()
    expect(textOf(await result)).toBe('Counted.')
    expect(writes).toBeLessThan(100)
  })

  test.for(['throws', 'rejects'])('goes on when onProgress %s, and tells onError', async (how) => {
    const { open, release } = fleet()
    const fault = new Error('No screen.')
    const onProgress = vi.fn(() => {
      if (how === 'throws') throw fault
      return Promise.reject(fault)
    })
    const onError = vi.fn()
    const result = (await open(undefined, { onError })).callTool('count', {}, { onProgress })
    await eventually(() => expect(onProgress).toHaveBeenCalledWith({ progress: 10_000, total: 10_000 }))
    release()
    expect(textOf(await result)).toBe('Counted.')
    expect(onError).toHaveBeenCalledWith(fault)
  })

  test('fails as an ordinary call would', async () => {
    const { open, errors } = fleet({}, { limits: { messageBytes: 10_000 } })
    const client = await open()
    expect(await client.callTool('fail', { how: 'tool' })).toMatchObject({
      isError: true,
      content: [{ text: 'No seats.' }],
    })
    expect(textOf(await client.callTool('fail', { how: 'bug' }))).toMatch(/^Internal error \w+\.$/)
    await expect(client.callTool('fail', { how: 'protocol' })).rejects.toMatchObject({
      code: -32050,
      data: { left: 0 },
    })
    await expect(client.callTool('fail', { how: 'large' })).rejects.toThrow('limits.messageBytes')
    expect(await client.callTool('fail', {}, HANDLE)).toMatchObject({ isError: true, resultType: 'complete' })
    expect(errors.map(String)).toEqual(['Error: password=1'])
  })

  test('cancels the task when it is aborted', async () => {
    const { open, log } = fleet()
    const polled = new AbortController()
    const onTraffic = ({ message }) => message.method === 'tasks/get' && polled.abort(new Error('Enough.'))
    const client = await open(undefined, { onTraffic })
    await expect(client.callTool('wait', {}, { signal: polled.signal })).rejects.toThrow('Enough.')
    await eventually(() => expect(log).toEqual(['started', 'aborted']))
  })

  test('cancels the task when it runs out of time, or cannot answer', async () => {
    const { open, log } = fleet()
    const client = await open(undefined, { answers: { ask: {} } })
    await expect(client.callTool('wait', {}, { totalTimeoutMs: 300 })).rejects.toMatchObject({ code: 'timeout' })
    await eventually(() => expect(log).toEqual(['started', 'aborted']))
    await expect(client.callTool('book')).rejects.toThrow('unexpected question')
    await eventually(() => expect(log.slice(2)).toEqual(['started', 'released']))
  })

  test('rejects when somebody else cancels, or the client closes', async () => {
    const { open, second } = fleet()
    const { task } = await (await open()).callTool('wait', {}, HANDLE)
    const leaving = await open(second)
    const [left, cancelled] = [openTask(leaving, task.id), task].map((handle) =>
      handle.result().catch((error) => error),
    )
    await sleep(50)
    await leaving.close()
    expect(await left).toMatchObject({ code: 'closed' })
    expect(await task.get()).toMatchObject({ status: 'working' })
    await task.cancel()
    expect(await cancelled).toBeInstanceOf(TaskCancelled)
  })
})

describe('while a question is open', () => {
  async function asking() {
    const { open, second } = fleet({ pollIntervalMs: 20 })
    const dialogs = {}
    const onAsk = ({ message }, { signal }) =>
      new Promise((answer, fail) => {
        dialogs[message] = { signal, answer, fail }
      })
    const { task } = await (await open(undefined, { onAsk })).callTool('book', {}, HANDLE)
    const outcome = task.result().then(textOf, (error) => error)
    await expect.poll(() => Object.keys(dialogs)).toEqual(['Where?', 'Window?'])
    return { dialogs, outcome, other: openTask(await open(second), task.id) }
  }

  test('a cancellation elsewhere withdraws it, and ends the call', async () => {
    const { dialogs, outcome, other } = await asking()
    await other.cancel()
    expect(await outcome).toBeInstanceOf(TaskCancelled)
    expect(Object.values(dialogs).map(({ signal }) => signal.aborted)).toEqual([true, true])
  })

  test('an answer elsewhere withdraws it, and no other question', async () => {
    const { dialogs, outcome, other } = await asking()
    await other.answer({ seat: { action: 'decline' } })
    await expect.poll(() => dialogs['Window?'].signal.aborted).toBe(true)
    expect(dialogs['Where?'].signal.aborted).toBe(false)
    dialogs['Window?'].fail(new Error('The dialog was closed.'))
    dialogs['Where?'].answer(booking.ask.Where)
    await expect.poll(() => dialogs['Sure?']).toBeDefined()
    await other.answer({ 'seat#2': YES })
    expect(await outcome).toBe('Oslo decline accept')
    expect(dialogs['Sure?'].signal.aborted).toBe(true)
  })

  test('a handler that fails ends the call, and withdraws the other questions', async () => {
    const { dialogs, outcome } = await asking()
    dialogs['Where?'].fail(new Error('No screen.'))
    expect((await outcome).message).toBe('No screen.')
    expect(dialogs['Window?'].signal.aborted).toBe(true)
  })
})

describe('a tool that requires a task', () => {
  test('refuses every client that cannot have one, without running', async () => {
    const { first, open, log } = fleet()
    const refused = (client) =>
      expect(client.callTool('export')).rejects.toMatchObject({
        data: { requiredCapabilities: { extensions: { 'io.modelcontextprotocol/tasks': {} } } },
      })
    await everyRevision(first, refused, { principal: ADA })
    const capabilities = { extensions: { 'io.modelcontextprotocol/tasks': {} } }
    await refused(await open(first, { protocolVersion: '2025-11-25', capabilities }))
    expect(log).toEqual([])
  })

  test('does not run on a registry that lacks the extension', async () => {
    const [onError, handler] = [vi.fn(), vi.fn()]
    await using client = await connect(new Registry('a', '1', { onError }).tool('t', { task: 'required' }, handler))
    expect(await client.callTool('t')).toMatchObject({ isError: true })
    expect(onError.mock.calls[0][0].message).toContain('Add its extension with registry.extension()')
    expect(handler).not.toHaveBeenCalled()
  })

  test.each(['require', { required: 'yes' }, { ttlMs: 0.5 }, null, 1])(
    'the option %j throws, before or after the extension is added',
    (task) => {
      const declare = (registry) => registry.tool('t', { task }, () => '')
      expect(() => declare(new Registry('a', '1').extension(tasks()))).toThrow('tool "t": "task" takes')
      expect(() => declare(new Registry('a', '1')).extension(tasks())).toThrow('tool "t": "task" takes')
    },
  )
})

test('a handler can ask first, and become a task only then', async () => {
  const { open, log } = fleet()
  const saying = (action, more) => open(undefined, { onAsk: () => ({ action }), ...more })
  expect(textOf(await (await saying('decline')).callTool('deploy', {}, HANDLE))).toBe('Left alone.')
  expect(textOf(await (await saying('accept', { extensions: [] })).callTool('deploy'))).toBe('Deployed at once.')

  let retry
  const onTraffic = ({ message }) => {
    if (message.params?.requestState) retry ??= message.params
  }
  const client = await saying('accept', { onTraffic })
  const { task } = await client.callTool('deploy', {}, HANDLE)
  expect(textOf(await task.result())).toBe('Deployed as a task.')
  expect((await client.request('tools/call', retry, HANDLE)).task.id).toBe(task.id)
  expect(log).toEqual(['deployed', 'deployed'])
})

describe('at another worker', () => {
  async function started(name, options, registryOptions) {
    const workers = fleet(options, registryOptions)
    const onAsk = () => YES
    const { task } = await (await workers.open(workers.first, { onAsk })).callTool(name, {}, HANDLE)
    const client = await workers.open(workers.second)
    return { ...workers, client, task: openTask(client, task.id) }
  }
  const asks = (task, keys) =>
    eventually(async () => expect(Object.keys((await task.get()).inputRequests ?? {})).toEqual(keys))

  test('questions are answered one by one, each once', async () => {
    const { task } = await started('book')
    await asks(task, ['city', 'seat'])
    await task.answer({ seat: { action: 'decline' }, 'seat#2': YES, other: YES })
    await asks(task, ['city'])
    await task.answer({ seat: YES, city: { action: 'accept', content: { name: 'Oslo' } } })
    await asks(task, ['seat#2'])
    await task.answer({ 'seat#2': { action: 'cancel' } })
    expect(textOf(await task.result())).toBe('Oslo decline cancel')
  })

  test('an answer that breaks its form is no consent', async () => {
    const { task } = await started('book')
    await asks(task, ['city', 'seat'])
    await task.answer({ city: { action: 'accept', content: {} }, seat: YES })
    await expect(task.result()).rejects.toMatchObject({ code: -32602, message: expect.stringContaining('"city"') })
  })

  test('cancelling ends a handler that waits for an answer', async () => {
    const { task, log, errors } = await started('book')
    await reaches(task, 'input_required')
    await task.cancel()
    await eventually(() => expect(log).toEqual(['started', 'released']))
    expect(await task.get()).toMatchObject({ status: 'cancelled' })
    expect(errors).toEqual([])
  })

  test('an ended task never changes', async () => {
    const { task, log, release } = await started('stubborn')
    await task.cancel()
    const cancelled = await task.get()
    release()
    await eventually(() => expect(log).toEqual(['finished']))
    await task.cancel()
    await task.answer({ any: YES })
    expect(await task.get()).toEqual(cancelled)
  })

  test('a listener hears each change as tasks/get would give it', async () => {
    const { task, client } = await started('book')
    await asks(task, ['city', 'seat'])
    const heard = client.listen({ taskIds: [task.id, crypto.randomUUID(), 'nonsense'] })
    expect(await heard.ready).toEqual({ taskIds: [task.id] })
    const statuses = []
    for await (const { method, params } of heard) {
      expect(method).toBe('notifications/tasks')
      statuses.push(params.status)
      if (params.status === 'completed') {
        expect(await task.get()).toMatchObject(params)
        break
      }
      await task.answer({
        city: { action: 'decline' },
        seat: YES,
        ...(params.inputRequests?.['seat#2'] && { 'seat#2': YES }),
      })
    }
    expect(statuses).toEqual(['input_required', 'working', 'input_required', 'working', 'completed'])
  })

  test('a listener that comes too late still hears the end', async () => {
    const { task, client } = await started('wait')
    await task.cancel()
    expect((await client.listen({ taskIds: [task.id] }).next()).value.params).toMatchObject({ status: 'cancelled' })
  })

  test('it belongs to its principal, and needs the scopes of its tool', async () => {
    const { task, open, second } = await started('export', {}, { namespace: ({ claims }) => claims?.tenant })
    const uses = (other) => [other.get(), other.cancel(), other.answer({})].map((use) => use.catch(({ code }) => code))
    const strangers = [
      undefined,
      { ...ADA, subject: 'bob' },
      { ...ADA, issuer: 'x' },
      { ...ADA, claims: { tenant: 'b' } },
    ]
    for (const principal of strangers) {
      const client = await open(second, { principal })
      expect(await Promise.all(uses(openTask(client, task.id)))).toEqual([-32602, -32602, -32602])
      expect(await client.listen({ taskIds: [task.id] }).ready).toEqual({ taskIds: [] })
    }
    const weaker = await open(second, { principal: { ...ADA, scopes: [] } })
    expect(await Promise.all(uses(openTask(weaker, task.id)))).toEqual([403, 403, 403])
    await expect(weaker.listen({ taskIds: [task.id] }).ready).rejects.toMatchObject({ code: 403 })
    await reaches(task, 'completed')
  })

  test('a client without the extension can neither poll nor listen', async () => {
    const { task, open, second } = await started('wait')
    const client = await open(second, { extensions: [] })
    await expect(client.request('tasks/get', { taskId: task.id })).rejects.toMatchObject({ code: -32021 })
    await expect(client.listen({ taskIds: [task.id] }).ready).rejects.toMatchObject({ code: -32021 })
  })

  test('a cancellation arrives without the hub', async () => {
    const hub = breakable(new MemoryHub(), (name) => name === 'publish')
    const { task, log } = await started('wait', { leaseMs: 600 }, { hub })
    await task.cancel()
    await eventually(() => expect(log).toEqual(['started', 'aborted']))
  })

  test('it outlives its ttlMs and the lease while it runs, and expires afterwards', async () => {
    const { task, release } = await started('wait', { leaseMs: 900, ttlMs: 400 })
    await sleep(1500)
    const { status, createdAt, ttlMs } = await task.get()
    expect(status).toBe('working')
    expect(Date.parse(createdAt) + ttlMs).toBeGreaterThan(Date.now())
    release()
    await reaches(task, 'completed')
    await eventually(() => expect(task.get()).rejects.toThrow('unknown or has expired'))
  })

  test('however long it has run, it is polled often enough for its result to be found', async () => {
    const { task } = await started('wait', { ttlMs: 1000, leaseMs: 3_600_000 })
    vi.setSystemTime(Date.now() + 60_000)
    onTestFinished(() => void vi.useRealTimers())
    expect(await task.get()).toMatchObject({ status: 'working', pollIntervalMs: 250 })
  })

  test('a question that nobody answers ends the task', async () => {
    const { task, log } = await started('book', { leaseMs: 600 }, { limits: { idleMs: 50 } })
    await reaches(task, 'failed')
    expect((await task.get()).error.message).toContain('"city" got no answer')
    expect(log).toEqual(['started', 'released'])
  })

  test('a result waits out a failure of the store, and so does its client', async () => {
    let isDown = false
    const sessionStore = breakable(new MemorySessionStore(), () => isDown)
    const { task, release, errors, log } = await started('wait', { leaseMs: 3000 }, { sessionStore })
    const result = task.result()
    isDown = true
    release()
    await eventually(() => expect(errors.length).toBeGreaterThan(2))
    isDown = false
    expect(textOf(await result)).toBe('Done.')
    expect(log).toEqual(['started', 'finished'])
  })

  test.for([
    ['is down', () => true],
    ['can only be read', (name, key) => name !== 'get' && !(name === 'touch' && key.startsWith('task:'))],
  ])('a store that %s for many leases fails no task, and loses no result', async ([, fails]) => {
    let isDown = false
    const sessionStore = breakable(new MemorySessionStore(), (...call) => isDown && fails(...call))
    const { task, release, open, first, client } = await started(
      'wait',
      { leaseMs: 450, ttlMs: 1000 },
      { sessionStore },
    )
    const asker = await open(first, { onAsk: () => YES })
    const unfinished = openTask(client, (await asker.callTool('book', {}, HANDLE)).task.id)
    await asks(unfinished, ['city', 'seat'])
    isDown = true
    release()
    await sleep(1800)
    isDown = false
    expect((await task.get()).status).not.toBe('failed')
    expect(textOf(await task.result())).toBe('Done.')
    await asks(unfinished, ['city', 'seat'])
  })

  test('a result that the store will not take fails the task', async () => {
    const sessionStore = breakable(new MemorySessionStore(), (...call) => JSON.stringify(call).includes('Done.'))
    const { task, release } = await started('wait', { leaseMs: 600 }, { sessionStore })
    release()
    await expect(task.result()).rejects.toThrow('session store refused')
  })
})

test('a task that cannot be stored does not run', async () => {
  const { open, log } = fleet({}, { sessionStore: breakable(new MemorySessionStore(), () => true) })
  await expect((await open()).callTool('wait')).rejects.toThrow('session store is unavailable')
  expect(log).toEqual([])
})

test('a flood of unused records does not push a new task out of the memory store', async () => {
  const sessionStore = new MemorySessionStore({ maxRecords: 100 })
  const { task } = await (await fleet({}, { sessionStore }).open()).callTool('wait', {}, HANDLE)
  await task.get()
  for (let at = 0; at < 1000; at++) sessionStore.create(`flood:${at}`, {}, 60_000)
  expect(await task.get()).toMatchObject({ status: 'working' })
})

test('one caller cannot fill a worker with tasks', async () => {
  const { open, first } = fleet({ perCaller: 2 })
  const client = await open()
  const start = (caller = client) => caller.callTool('wait', {}, HANDLE)
  const outcomes = await Promise.allSettled([start(), start(), start()])
  expect(outcomes[2].reason).toMatchObject({ code: 429, message: expect.stringContaining('perCaller') })
  await start(await open(first, { principal: { subject: 'bob', scopes: [] } }))
  await outcomes[0].value.task.cancel()
  await eventually(start)
})

test('a few callers cannot fill a worker between them', async () => {
  const { open, first } = fleet({ perCaller: 10, perWorker: 16 })
  const started = []
  for (const subject of ['ada', 'bob', 'cy', 'di']) {
    const client = await open(first, { principal: { subject, scopes: [] } })
    const outcomes = await Promise.allSettled(Array.from({ length: 10 }, () => client.callTool('wait', {}, HANDLE)))
    expect(outcomes.at(-1).reason).toMatchObject({ code: 429, message: expect.stringContaining('perWorker') })
    started.push(outcomes.filter(({ value }) => value).length)
  }
  expect(started).toEqual([8, 4, 2, 1])
})

describe.each([
  ['the outer registry', true, false],
  ['the mounted registry', false, true],
  ['both', true, true],
])('with tasks on %s', (_, onOuter, onInner) => {
  async function mounted(mountOptions) {
    const withTasks = (registry, has) => (has ? registry.extension(tasks()) : registry)
    const inner = withTasks(new Registry('jobs', '1'), onInner)
      .tool('book', { task: true }, async (_, ex) => (await ex.ask('go', { message: 'Go?' })).action)
      .tool('later', { task: { deferred: true } }, async (_, ex) => typeof (await becomeTask(ex)))
    const outer = withTasks(new Registry('company', '1'), onOuter).mount(inner, { prefix: 'jobs', ...mountOptions })
    const open = async (principal) => {
      const client = await connect(outer, { principal, extensions: [taskClient()], onAsk: () => YES })
      onTestFinished(() => client.close())
      return client
    }
    return { client: await open(ADA), open }
  }

  test('a mounted tool becomes a task, at once or later', async () => {
    const { client } = await mounted()
    for (const [name, text] of Object.entries({ jobs_book: 'accept', jobs_later: 'string' })) {
      expect(textOf(await (await client.callTool(name, {}, HANDLE)).task.result())).toBe(text)
    }
  })

  test("its task needs the mount's scopes", async () => {
    const { client, open } = await mounted({ scopes: ['jobs'] })
    const { task } = await client.callTool('jobs_book', {}, HANDLE)
    const poll = openTask(await open({ ...ADA, scopes: [] }), task.id).get()
    await expect(poll.finally(() => task.cancel())).rejects.toMatchObject({ code: 403 })
  })
})

describe('at shutdown', () => {
  async function served(drainMs, ...options) {
    const workers = fleet(...options)
    const server = await serve(workers.first, { port: 0, drainMs })
    await using client = new Client(server.url, { extensions: [taskClient()] })
    const { task } = await client.callTool('stubborn', {}, HANDLE)
    return { ...workers, server, task: openTask(await workers.open(workers.second, { principal: undefined }), task.id) }
  }

  test('a task gets time to finish', async () => {
    const { server, task, release } = await served(20_000)
    const closed = server.close()
    await sleep(50)
    release()
    await closed
    expect(await task.get()).toMatchObject({ status: 'completed' })
  })

  test('a result gets time for the store to come back', async () => {
    let isDown = false
    const sessionStore = breakable(new MemorySessionStore(), () => isDown)
    const { server, task, release, errors } = await served(20_000, { leaseMs: 600 }, { sessionStore })
    isDown = true
    release()
    const closed = server.close()
    await eventually(() => expect(errors.length).toBeGreaterThan(2))
    isDown = false
    await closed
    expect(await task.get()).toMatchObject({ status: 'completed' })
  })

  test('one that does not is failed at once, and stays so', async () => {
    const { server, task, release, log } = await served(10)
    await server.close()
    expect(await task.get()).toMatchObject({ status: 'failed', statusMessage: expect.stringContaining('shut down') })
    release()
    await eventually(() => expect(log).toEqual(['finished']))
    expect(await task.get()).toMatchObject({ status: 'failed' })
  })
})

test('mistakes in setting up are named', async () => {
  expect(() => tasks({ ttl: 1 })).toThrow('no option "ttl"')
  expect(() => new Registry('a', '1').extension(tasks()).tool('t', { task: { require: true } }, () => '')).toThrow(
    'Did you mean "required"?',
  )
  expect(() => tasks({ leaseMs: 0 })).toThrow('leaseMs must be')
  const extension = tasks()
  const onError = vi.fn()
  const registry = new Registry('a', '1', { onError }).extension(extension).tool('t', {}, (_, ex) => becomeTask(ex))
  expect(() => new Registry('b', '1').extension(extension)).toThrow('once for each')
  await using client = await connect(registry)
  await client.callTool('t')
  expect(onError.mock.calls[0][0].message).toContain('task: { deferred: true }')
})

// Vitest fails the run on an unhandled rejection.
test('a handler that returns without awaiting becomeTask makes an ordinary call', async () => {
  const registry = new Registry('a', '1').extension(tasks()).tool('t', { task: { deferred: true } }, (_, ex) => {
    void becomeTask(ex)
    return 'quick'
  })
  await using client = await connect(registry, { extensions: [taskClient()] })
  expect((await client.callTool('t', {}, { task: 'handle' })).content).toEqual([{ type: 'text', text: 'quick' }])
  await new Promise((resolve) => setTimeout(resolve, 10))
})

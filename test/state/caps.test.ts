import { setTimeout as sleep } from 'node:timers/promises'
import { StoreFullError } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { describeOnEveryBackend, heard } from './backends.ts'

const HOUR = 3_600_000
const CAPS = [
  ['maxRecords', { maxRecords: 100 }],
  ['Bytes', { maxStoreBytes: 101_000 }],
]
const KILOBYTE = 'x'.repeat(1000)

const keysOf = (name, count) => Array.from({ length: count }, (_, n) => `${name}${n}`)

/** Creates records, by turns on each worker, and gives the refusals. */
async function fill(workers, keys, options, value = KILOBYTE) {
  const refusals = []
  for (const [n, key] of keys.entries()) {
    try {
      await workers[n % 2].sessionStore.create(key, value, HOUR, { owner: key, ...options })
    } catch (error) {
      expect(error).toBeInstanceOf(StoreFullError)
      refusals.push(error.message)
    }
  }
  return refusals
}

async function kept([{ sessionStore }], keys) {
  const found = await Promise.all(keys.map((key) => sessionStore.get(key)))
  return keys.filter((_, n) => found[n])
}

/** Gives an owner one record of each standing, and gives their keys. */
async function work([{ sessionStore }], owner) {
  for (const standing of ['unused', 'live', 'durable'])
    await sessionStore.create(standing, 0, HOUR, { owner, standing })
  for (const key of ['touched', 'replaced', 'spent']) await sessionStore.create(key, 0, HOUR, { owner })
  await sessionStore.touch('touched', HOUR)
  await sessionStore.compareAndSet('replaced', 1, 1, HOUR)
  await sessionStore.compareAndSet('spent', 1, 1, HOUR, true)
  return ['unused', 'live', 'durable', 'touched', 'replaced', 'spent']
}

describeOnEveryBackend((open) => {
  test.each(CAPS)('at %s a flood of live records is refused by name, and nobody loses one', async (name, caps) => {
    const workers = await open(caps)
    const anns = await work(workers, 'ann')
    const flood = keysOf('flood', 150)
    const refusals = await fill(workers, flood, { owner: 'max', standing: 'live' })
    expect(refusals[0]).toMatch(new RegExp(`${name} \\(\\d+\\). This caller holds its whole share`))
    expect(refusals.length).toBeGreaterThanOrEqual(55)
    expect(await kept(workers, flood)).toHaveLength(150 - refusals.length)
    expect(await kept(workers, anns)).toEqual(anns)
    expect(await fill(workers, keysOf('more', 3), { owner: 'ann' })).toEqual([])
  })

  test.each(CAPS)('at %s a flood of unused records pushes out only its own oldest', async (_, caps) => {
    const workers = await open(caps)
    const anns = await work(workers, 'ann')
    const flood = keysOf('flood', 250)
    expect(await fill(workers, flood, { owner: 'max' })).toEqual([])
    const left = await kept(workers, flood)
    expect(left.length).toBeLessThan(100)
    expect(left).toEqual(expect.arrayContaining(flood.slice(-30)))
    expect(await kept(workers, anns)).toEqual(anns)
  })

  test.each(['unused', 'live'])("a flood of %s records spares the same owner's work", async (standing) => {
    const workers = await open({ maxRecords: 100 })
    const anns = await work(workers, 'proxy')
    await fill(workers, keysOf('flood', 150), { owner: 'proxy', standing })
    expect(await kept(workers, anns)).toEqual(expect.arrayContaining(['live', 'durable', 'touched', 'replaced']))
  })

  test('an owner that is refused large records can still make small ones', async () => {
    const workers = await open({ maxStoreBytes: 100_000 })
    expect(await fill(workers, keysOf('large', 100), { owner: 'proxy', standing: 'live' })).not.toEqual([])
    expect(await fill(workers, keysOf('small', 10), { owner: 'proxy', standing: 'live' }, 0)).toEqual([])
  })

  test('the biggest holder gives way to a smaller one once the store is full', async () => {
    const workers = await open({ maxRecords: 100 })
    const [flood, anns] = [keysOf('flood', 100), keysOf('ann', 25)]
    await fill(workers, flood, { owner: 'max', standing: 'live' })
    expect(await fill(workers, anns, { owner: 'ann', standing: 'live' })).toEqual([])
    expect(await kept(workers, anns)).toEqual(anns)
    expect((await kept(workers, flood)).length).toBeLessThanOrEqual(75)
  })

  test('a store that is full of small holders refuses the next, and evicts nobody', async () => {
    const workers = await open({ maxRecords: 50 })
    const people = keysOf('person', 60)
    expect(await fill(workers, people, { standing: 'live' })).toHaveLength(10)
    expect(await kept(workers, people)).toEqual(people.slice(0, 50))
  })

  test('a refused owner is served again once its records are deleted or have expired', async () => {
    const workers = await open({ maxRecords: 5 })
    const options = { owner: 'max', standing: 'live' }
    const { sessionStore } = workers[0]
    expect(await fill(workers, keysOf('first', 6), options)).toHaveLength(1)
    await sessionStore.delete('first0')
    await sessionStore.touch('first1', 10)
    await sleep(50)
    expect(await fill(workers, keysOf('second', 3), options)).toHaveLength(1)
  })

  test('a burst on two workers stays within the cap', async () => {
    const workers = await open({ maxRecords: 300 })
    const flood = keysOf('flood', 1000)
    const create = async (key, n) =>
      workers[n % 2].sessionStore.create(key, 0, HOUR, { owner: 'max', standing: 'live' })
    const made = (await Promise.allSettled(flood.map(create))).filter(({ value }) => value)
    expect(made.length).toBeGreaterThanOrEqual(270)
    expect(made.length).toBeLessThanOrEqual(300)
    expect(await kept(workers, flood)).toHaveLength(made.length)
  })

  test('a record that would grow past the cap is refused, and keeps its value', async () => {
    const workers = await open({ maxStoreBytes: 100_000 })
    const { sessionStore } = workers[0]
    const anns = await work(workers, 'ann')
    await fill(workers, ['a', 'b'], { owner: 'max', standing: 'live' }, 0)
    await sessionStore.compareAndSet('a', 1, KILOBYTE.repeat(60), HOUR)
    await expect(async () => sessionStore.compareAndSet('b', 1, KILOBYTE.repeat(60), HOUR)).rejects.toThrow(
      StoreFullError,
    )
    expect(await sessionStore.compareAndSet('b', 1, 'failed', HOUR)).toBe(true)
    expect(await kept(workers, [...anns, 'a', 'b'])).toEqual([...anns, 'a', 'b'])
  })

  test("durable records outlast any flood, even their owner's, and can be made during it", async () => {
    const workers = await open({ maxRecords: 100 })
    const { sessionStore } = workers[0]
    await fill(workers, ['grant'], { owner: 'max', standing: 'durable' })
    await sessionStore.compareAndSet('grant', 1, 'renewed', HOUR, true)
    await fill(workers, keysOf('flood', 100), { owner: 'max', standing: 'live' })
    await fill(workers, keysOf('person', 100), { standing: 'live' })
    expect(await fill(workers, ['webhook'], { owner: 'max', standing: 'durable' })).toEqual([])
    expect(await kept(workers, ['grant', 'webhook'])).toEqual(['grant', 'webhook'])
  })

  test('durable records take at most a twentieth of the store for one owner, and half for all', async () => {
    const workers = await open({ maxRecords: 100 })
    expect(await fill(workers, keysOf('own', 20), { owner: 'max', standing: 'durable' })).toHaveLength(15)
    expect(await fill(workers, keysOf('person', 60), { standing: 'durable' })).toHaveLength(15)
    expect(await fill(workers, keysOf('session', 30), { owner: 'ann', standing: 'live' })).toEqual([])
  })

  test('a misspelt option or standing of a record is refused', async () => {
    const [{ sessionStore }] = await open()
    await expect(async () => sessionStore.create('key', 0, HOUR, { ownr: 'ann' })).rejects.toThrow(/"owner"/)
    await expect(async () => sessionStore.create('key', 0, HOUR, { standing: 'lasting' })).rejects.toThrow(/"durable"/)
  })

  test("a flood of events pushes out another topic's only with a gap, and a listener misses none", async () => {
    const [a, b] = await open({ maxEvents: 100 })
    const list = await heard(b.hub, 'quiet')
    const cursor = await a.hub.head()
    await a.hub.publish('quiet', 'before')
    await expect.poll(() => list).toEqual(['before'])
    await Promise.all(keysOf('event', 300).map((data) => a.hub.publish('flood', data)))
    await a.hub.publish('quiet', 'after')
    expect(await b.hub.read('quiet', cursor)).toMatchObject({ events: [{ data: 'after' }], gap: true })
    await expect.poll(() => list.filter((data) => data !== 'gap')).toEqual(['before', 'after'])
  })

  test('64-bit integers pass through the store and the hub', async () => {
    const [a, b] = await open()
    const value = { id: 812345678901234567n, ends: [-(2n ** 63n), 2n ** 64n - 1n], text: '812345678901234567' }
    const list = await heard(b.hub, 'topic')
    await a.sessionStore.create('key', value, HOUR)
    expect((await b.sessionStore.get('key')).value).toEqual(value)
    await a.sessionStore.compareAndSet('key', 1, [value], HOUR)
    expect((await b.sessionStore.touch('key', HOUR)).value).toEqual([value])
    await a.hub.publish('topic', value)
    expect((await b.hub.read('topic')).events[0].data).toEqual(value)
    await expect.poll(() => list).toEqual([value])
  })
})

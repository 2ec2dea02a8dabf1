import fc from 'fast-check'
import { MemoryHub, MemorySessionStore, StoreFullError } from 'pipit-mcp'
import { afterEach, describe, expect, test, vi } from 'vitest'

const HOUR = 3_600_000
afterEach(() => vi.useRealTimers())

describe('MemorySessionStore', () => {
  const kept = (store, keys) => [...keys].filter((key) => store.get(key)).join('')

  test('evicts never-used records first, and a get is not use', () => {
    const store = new MemorySessionStore({ maxRecords: 4 })
    for (const key of 'abcd') store.create(key, 0, HOUR)
    store.touch('a', HOUR)
    store.compareAndSet('b', 1, 1, HOUR)
    store.get('c')
    store.create('e', 0, HOUR)
    expect(kept(store, 'abcde')).toBe('abde')
  })

  test('then evicts the longest idle', () => {
    const store = new MemorySessionStore({ maxRecords: 3 })
    for (const key of 'abc') store.create(key, 0, HOUR)
    for (const key of 'abca') store.touch(key, HOUR)
    store.create('d', 0, HOUR)
    expect(kept(store, 'abcd')).toBe('acd')
  })

  test('drops expired records before live ones', () => {
    vi.useFakeTimers()
    const store = new MemorySessionStore({ maxRecords: 2 })
    for (const key of 'ab') store.create(key, 0, HOUR)
    store.touch('b', 10)
    vi.advanceTimersByTime(10)
    store.create('c', 0, HOUR)
    expect(kept(store, 'abc')).toBe('ac')
  })

  test.each([{ maxRecords: 100 }, { maxBytes: 10_000 }])('a flood past %o pushes out nobody at work', (caps) => {
    const store = new MemorySessionStore(caps)
    for (const key of 'abc') store.create(key, 0, HOUR) && store.touch(key, HOUR)
    const flood = Array.from({ length: 5000 }, (_, n) => `flood${n}`)
    for (const key of flood) store.create(key, 'x'.repeat(100), HOUR)
    expect(kept(store, 'abc')).toBe('abc')
    expect(flood.filter((key) => store.get(key)).length).toBeLessThan(100)
  })

  test('newcomers to a store full of idle records do not evict each other', () => {
    const store = new MemorySessionStore({ maxRecords: 100 })
    for (let n = 0; n < 100; n++) store.create(`idle${n}`, 0, HOUR) && store.touch(`idle${n}`, HOUR)
    for (const key of 'abc') store.create(key, 0, HOUR)
    expect(kept(store, 'abc')).toBe('abc')
  })

  test('refuses a record larger than the store, and loses nothing', () => {
    const store = new MemorySessionStore({ maxBytes: 100 })
    store.create('a', 'small', HOUR)
    expect(() => store.compareAndSet('a', 1, 'x'.repeat(100), HOUR)).toThrow(/raise maxBytes/)
    expect(store.get('a')).toEqual({ value: 'small', version: 1 })
  })
})

describe('MemoryHub', () => {
  const dataOf = (page) => page.events.map((event) => event.data)

  test.each([{ maxEvents: 2 }, { maxBytes: 2 }, { maxAgeMs: 25 }])('keeps what %o allows', (retention) => {
    vi.useFakeTimers()
    const hub = new MemoryHub(retention)
    const heads = [1, 2, 3].map((n) => {
      const head = hub.head()
      hub.publish('topic', n)
      vi.advanceTimersByTime(10)
      return head
    })
    expect(dataOf(hub.read('topic'))).toEqual([2, 3])
    expect(heads.map((head) => hub.read('topic', head).gap)).toEqual([true, false, false])
  })

  test('goes on after it has emptied', () => {
    vi.useFakeTimers()
    const hub = new MemoryHub({ maxAgeMs: 10 })
    hub.publish('topic', 1)
    const head = hub.head()
    vi.advanceTimersByTime(20)
    expect(hub.read('topic', head)).toEqual({ events: [], gap: false })
    hub.publish('topic', 2)
    expect(dataOf(hub.read('topic', head))).toEqual([2])
    expect(vi.getTimerCount()).toBe(0)
  })

  test('takes the cursor of an earlier process for a gap', () => {
    expect(new MemoryHub().read('topic', new MemoryHub().head()).gap).toBe(true)
  })
})

test('a cap that is not a positive number is refused by name', () => {
  expect(() => new MemoryHub({ maxEvents: 0 })).toThrow(/maxEvents/)
  expect(() => new MemorySessionStore({ maxBytes: Number.NaN })).toThrow(/maxBytes/)
})

test('an option that is not known is refused, and one that is undefined is absent', () => {
  expect(() => new MemoryHub({ maxEvent: 1 })).toThrow(/Did you mean "maxEvents"/)
  expect(() => new MemorySessionStore({ maxRecord: 1 })).toThrow(/Did you mean "maxRecords"/)
  expect(new MemorySessionStore({ maxRecords: undefined }).create('key', 0, HOUR, { standing: undefined })).toBe(true)
})

test('whatever the others write, the store stays within its caps, and keeps small holders and durable records', () => {
  const action = fc.record({
    owner: fc.constantFrom('ann', 'max', 'max', 'eve', undefined),
    standing: fc.constantFrom('unused', 'live', 'live', 'durable'),
    count: fc.integer({ min: 1, max: 200 }),
    size: fc.constantFrom(0, 300, 20_000),
    next: fc.constantFrom('nothing', 'touch', 'grow', 'spend'),
  })
  const property = fc.property(fc.array(action, { minLength: 5, maxLength: 15 }), (actions) => {
    const store = new MemorySessionStore({ maxRecords: 400, maxBytes: 400_000 })
    const [keys, safe] = [[], ['live', 'used']]
    store.create('live', 0, HOUR, { owner: 'small', standing: 'live' })
    store.create('used', 0, HOUR, { owner: 'small' }) && store.touch('used', HOUR)
    for (const { owner, standing, count, size, next } of actions) {
      for (let n = 0; n < count; n++) {
        const key = `key${keys.length}`
        keys.push(key)
        try {
          store.create(key, 'x'.repeat(size), HOUR, { owner, standing })
          expect(store.get(key)).toBeDefined()
          if (standing === 'durable') safe.push(key)
          else if (next === 'touch') store.touch(key, HOUR)
          else if (next !== 'nothing') store.compareAndSet(key, 1, 'x'.repeat(size + 2000), HOUR, next === 'spend')
        } catch (error) {
          if (!(error instanceof StoreFullError)) throw error
        }
      }
      const sizes = keys.flatMap((key) => store.get(key)?.value.length ?? [])
      expect(sizes.length).toBeLessThanOrEqual(400 * 1.02)
      expect(sizes.reduce((sum, size) => sum + size, 0)).toBeLessThanOrEqual(400_000 * 1.02)
      expect(safe.filter((key) => !store.get(key))).toEqual([])
    }
  })
  fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true })
})

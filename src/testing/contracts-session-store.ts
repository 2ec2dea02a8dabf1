import assert from 'node:assert/strict'
import { pause } from '../runtime/timers.ts'
import type { SessionStore } from '../state/session-store.ts'
import { awkwardNames, awkwardValues, type ContractCase, casesOf, type OpenWorker, type Rule } from './contracts.ts'

const LONG_MS = 60_000
const BRIEF_MS = 30
/** Long enough for the next call to arrive first, even on a busy machine. */
const SHORT_MS = 700

async function read(store: SessionStore, key: string): Promise<[value: unknown, version: number] | undefined> {
  const stored = await store.get(key)
  return stored && [stored.value, stored.version]
}

/** Makes ten calls at once, by turns on each worker, and gives the numbers of those that said yes. */
async function winners(
  a: SessionStore,
  b: SessionStore,
  call: (store: SessionStore, n: number) => unknown,
): Promise<number[]> {
  const results = await Promise.all(Array.from({ length: 10 }, (_, n) => call(n % 2 ? a : b, n)))
  return results.flatMap((won, n) => (won ? n : []))
}

const RULES: Record<string, Rule<SessionStore>> = {
  async 'a record starts at version 1, on every worker'(a, b, key) {
    assert.equal(await a.create(key, { n: 1 }, LONG_MS), true)
    assert.deepEqual(await read(b, key), [{ n: 1 }, 1])
  },

  async 'an absent record is not read, touched, replaced or deleted'(a, _b, key) {
    assert.equal(await a.touch(key, LONG_MS), undefined)
    assert.equal(await a.compareAndSet(key, 0, 'new', LONG_MS), false)
    assert.equal(await a.compareAndSet(key, 1, 'new', LONG_MS), false)
    assert.equal(await a.delete(key), false)
    assert.equal(await a.get(key), undefined)
  },

  async 'of several that create a key at once, one wins'(a, b, key) {
    const won = await winners(a, b, (store, n) => store.create(key, n, LONG_MS))
    assert.equal(won.length, 1)
    assert.deepEqual(await read(a, key), [won[0], 1])
  },

  async 'of several that replace a version at once, one wins'(a, b, key) {
    await a.create(key, 'first', LONG_MS)
    const won = await winners(a, b, (store, n) => store.compareAndSet(key, 1, n, LONG_MS))
    assert.equal(won.length, 1)
    assert.deepEqual(await read(a, key), [won[0], 2])
  },

  async 'of several that delete a record at once, one wins, and the key is free again'(a, b, key) {
    await a.create(key, 'first', LONG_MS)
    assert.equal((await winners(a, b, (store) => store.delete(key))).length, 1)
    assert.equal(await b.touch(key, LONG_MS), undefined)
    assert.equal(await b.create(key, 'second', LONG_MS), true)
  },

  async 'concurrent updates lose no write'(a, b, key) {
    await a.create(key, 0, LONG_MS)
    await winners(a, b, async (store) => {
      for (let done = 0, tries = 0; done < 3 && tries < 100; tries++) {
        const stored = await store.touch(key, LONG_MS)
        if (stored && (await store.compareAndSet(key, stored.version, Number(stored.value) + 1, LONG_MS))) done++
      }
    })
    assert.equal(await b.compareAndSet(key, 3, 'stale', LONG_MS), false)
    assert.deepEqual(await read(a, key), [30, 31])
  },

  async "a touch sees another worker's latest write, and keeps its version"(a, b, key) {
    await a.create(key, 'first', LONG_MS)
    await b.touch(key, LONG_MS)
    await a.compareAndSet(key, 1, 'second', LONG_MS)
    assert.equal((await b.touch(key, 2 * LONG_MS))?.value, 'second')
    assert.deepEqual(await read(a, key), ['second', 2])
  },

  async 'an expired record is the same as an absent one'(a, b, key) {
    for (const n of [1, 2, 3, 4, 5]) await a.create(key + n, 'old', BRIEF_MS)
    await pause(3 * BRIEF_MS)
    assert.equal(await b.get(`${key}1`), undefined)
    assert.equal(await b.touch(`${key}2`, LONG_MS), undefined)
    assert.equal(await b.get(`${key}2`), undefined)
    assert.equal(await b.compareAndSet(`${key}3`, 1, 'new', LONG_MS), false)
    assert.equal(await b.delete(`${key}4`), false)
    assert.equal(await b.create(`${key}5`, 'new', LONG_MS), true)
    assert.equal((await a.get(`${key}5`))?.value, 'new')
  },

  async 'touching and replacing restart the expiry, and nothing else does'(a, b, key) {
    const calls: Record<string, (key: string) => unknown> = {
      touched: (key) => b.touch(key, LONG_MS),
      replaced: (key) => b.compareAndSet(key, 1, 'new', LONG_MS),
      shortened: async (key) => (await b.touch(key, LONG_MS)) && b.touch(key, BRIEF_MS),
      read: (key) => b.get(key),
      'not replaced': (key) => b.compareAndSet(key, 2, 'new', LONG_MS),
      'not created': (key) => b.create(key, 'new', LONG_MS),
    }
    for (const [name, call] of Object.entries(calls)) {
      await a.create(key + name, 'old', SHORT_MS)
      await call(key + name)
    }
    await pause(SHORT_MS * 1.1)
    const alive: string[] = []
    for (const name of Object.keys(calls)) if (await a.get(key + name)) alive.push(name)
    assert.deepEqual(alive, ['touched', 'replaced'])
  },

  async 'values come back as JSON gives them'(a, b, key) {
    for (const [n, [given, expected]] of awkwardValues().entries()) {
      await a.create(key + n, given, LONG_MS)
      assert.deepEqual(await read(b, key + n), [expected, 1])
      await a.compareAndSet(key + n, 1, [given], LONG_MS)
      assert.deepEqual((await b.touch(key + n, LONG_MS))?.value, [expected])
    }
  },

  async 'a value is copied when it is written'(a, _b, key) {
    const value = { n: 1 }
    const created = a.create(key, value, LONG_MS)
    value.n = 2
    await created
    assert.deepEqual(await read(a, key), [{ n: 1 }, 1])
  },

  async 'any string is a key of its own'(a, b, key) {
    const keys = awkwardNames(key)
    for (const [n, key] of keys.entries()) assert.equal(await a.create(key, n, LONG_MS), true)
    const touched = await Promise.all([...keys, `${key}\u0000absent`].map((key) => b.touch(key, LONG_MS)))
    assert.deepEqual(
      touched.map((stored) => stored?.value),
      [...keys.keys(), undefined],
    )
  },
}

/** The rules that every `SessionStore` keeps, as cases for any test runner. */
export function sessionStoreContract(open: OpenWorker<{ sessionStore: SessionStore }>): ContractCase[] {
  return casesOf(open, 'sessionStore', RULES)
}

import { basic } from 'pipit-mcp/auth'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { guarded } from './guarded.ts'

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }))
afterEach(() => vi.useRealTimers())

const [HOME, ELSEWHERE] = ['192.0.2.1', '192.0.2.2']
const range = (length) => Array.from({ length }, (_, n) => n)

function site(otherPolicies = []) {
  const verify = vi.fn(async (subject, password) => (password === 'right' ? { subject } : undefined))
  const { call } = guarded([...otherPolicies, basic({ verify })], { trustProxy: true })
  const attempt = async (from, pair) =>
    (await call(`Basic ${btoa(pair)}`, { headers: { 'x-forwarded-for': from } })).status
  const guess = (from, count, pairOf = (n) => `ada:guess-${n}`) => range(count).map((n) => attempt(from, pairOf(n)))
  return { verify, attempt, guess }
}

test('ten guesses are checked at once, five more in their turn, and the rest are refused', async () => {
  const { verify, guess } = site()
  const guesses = guess(ELSEWHERE, 100)
  expect(await guesses.at(-1)).toBe(429)
  expect(verify).toHaveBeenCalledTimes(10)
  await vi.advanceTimersByTimeAsync(2000)
  expect(verify).toHaveBeenCalledTimes(11)
  await vi.advanceTimersByTimeAsync(8000)
  expect(await Promise.all(guesses)).toEqual(range(100).map((n) => (n < 15 ? 401 : 429)))
})

test('a guesser does not hold up the user at another address, and learns nothing from a right guess', async () => {
  const { attempt, guess } = site()
  expect(await attempt(ELSEWHERE, 'ada:right')).toBe(200)
  await guess(ELSEWHERE, 100).at(-1)
  expect(await attempt(HOME, 'ada:right')).toBe(200)
  expect([await attempt(ELSEWHERE, 'ada:right'), await attempt(ELSEWHERE, 'ADA:right')]).toEqual([429, 429])
})

test('the user at the address of a guesser gets in at their turn', async () => {
  const { attempt, guess } = site()
  await Promise.all(guess(HOME, 10))
  const signedIn = attempt(HOME, 'ada:right')
  await vi.advanceTimersByTimeAsync(2000)
  expect(await signedIn).toBe(200)
})

test('one password tried at many names is slowed too, but not a neighbour who has signed in', async () => {
  const { verify, attempt, guess } = site()
  await attempt(HOME, 'ada:right')
  expect(await guess(HOME, 200, (n) => `user-${n}:password`).at(-1)).toBe(429)
  expect(verify).toHaveBeenCalledTimes(101)
  expect(await attempt(HOME, 'ada:right')).toBe(200)
})

test('repeated credentials are no guesses, whether they come together or an earlier policy refuses them', async () => {
  const { guess } = site([basic({ verify: () => undefined })])
  expect(new Set(await Promise.all(guess(HOME, 200, () => 'ada:right')))).toEqual(new Set([200]))
  expect(new Set(await Promise.all(guess(HOME, 200, () => 'bob:stale')))).toEqual(new Set([401]))
})

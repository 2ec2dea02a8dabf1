// As in a browser, or in workerd without `nodejs_compat`.
import { afterEach, expect, test, vi } from 'vitest'

vi.stubGlobal('process', Object.create(process, { getBuiltinModule: { value: undefined } }))
const { Registry } = await import('pipit-mcp')
vi.unstubAllGlobals()
const { connect } = await import('pipit-mcp/testing')

afterEach(() => vi.useRealTimers())

const clientOf = (handler) =>
  connect(
    new Registry('desk', '1', { onError() {} }).tool('run', {}, (_args, ex) => handler(ex)),
    {
      onAsk: () => ({ action: 'accept' }),
    },
  )

test('a question beside a running step waits for it', async () => {
  const log = []
  const tick = () => new Promise(setImmediate)
  await using client = await clientOf((ex) =>
    Promise.all([
      ex.once('hold', () =>
        tick()
          .then(tick)
          .then(() => log.push('held')),
      ),
      tick().then(() => ex.ask('go', { message: 'Go?' }).finally(() => log.push('asked'))),
    ]),
  )
  expect((await client.callTool('run')).isError).toBeUndefined()
  expect(log).toEqual(['held', 'asked', 'asked'])
})

test('a question inside a step fails the request, and the step goes no further', async () => {
  const charge = vi.fn()
  await using client = await clientOf((ex) =>
    ex.once('charge', () => ex.ask('go', { message: 'Go?' }).then(charge, charge)),
  )
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  const result = client.callTool('run')
  await vi.advanceTimersByTimeAsync(11_000)
  expect((await result).isError).toBe(true)
  expect(charge).not.toHaveBeenCalled()
})

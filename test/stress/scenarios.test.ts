// The scenarios of `npm run stress`, small. Each checks every reply and the server's memory, and throws at a fault.
import { expect, test } from 'vitest'
import { abandoned } from '../../stress/abandoned.js'
import { events } from '../../stress/events.js'
import { mixed } from '../../stress/mixed.js'
import { openapiCalls } from '../../stress/openapi.js'
import { proxies } from '../../stress/proxies.js'
import { streams } from '../../stress/streams.js'
import { uploads } from '../../stress/uploads.js'

test('mixed requests with cancels and hang-ups all get the right reply, and leave nothing behind', async () => {
  await expect(mixed({ requests: 5000, seed: 1 })).resolves.toBeDefined()
})

test('streams that are read hear everything, while those that are not hold little memory', async () => {
  expect(await streams({ count: 200, flooded: 3 })).toMatchObject({ 'notifications checked': 3600 })
})

test('subscribers get every event beside streams that nobody reads, which leave nothing behind', async () => {
  expect(await events({ count: 2000, unread: 10 })).toMatchObject({ 'events checked': 4000 })
})

test.each([
  ['sessions', 2000, { kept: 100 }],
  ['modern questions', 2000, { kept: 100 }],
  ['legacy questions', 1200, { kept: 1000, limits: { questions: 100 } }],
])('memory levels off under abandoned %s', async (what, count, settings) => {
  await expect(abandoned({ what, count, settings })).resolves.toBeDefined()
})

test('uploads that never finish hold bounded memory, and give it back', async () => {
  expect((await uploads({ trickling: 100, messageBytes: 2 ** 20 }))['refused with 503']).toBeGreaterThanOrEqual(24)
})

test('calls to an API that fails in every way each reach it once, and leave nothing open', async () => {
  expect((await openapiCalls({ calls: 200 }))['bystander calls']).toBeGreaterThan(0)
})

test("a gateway's callers come and go, and leave no process", async () => {
  expect((await proxies({ callers: 10 }))['bystander calls']).toBeGreaterThan(0)
})

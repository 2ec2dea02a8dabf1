// The login's scenarios of `npm run stress`, small. Each throws if another person is not served, or memory goes on growing.
import { expect, test } from 'vitest'
import { logins } from '../../stress/logins.js'

test.each([
  ['sign-ins', 40, undefined],
  ['abandoned', 200, 100],
  ['registrations', 400, 100],
  ['refreshes', 12, undefined],
])('a login serves others beside a flood of %s', async (load, count, kept) => {
  expect(await logins({ load, count, kept })).toMatchObject({ [load]: count })
})

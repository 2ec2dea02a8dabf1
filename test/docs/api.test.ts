import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { apiReference, publicApi } from '../../scripts/api-reference.js'

test('every public name has TSDoc', () => {
  const undocumented = publicApi().flatMap(({ name, exports }) =>
    [...exports].flatMap(([exported, entry]) => (entry?.comment ? [] : `${name}: ${exported}`)),
  )
  expect(undocumented).toEqual([])
})

test.for(publicApi())('the reference has everything that $name exports', async ({ name, exports }) => {
  expect([...exports.keys()]).toEqual(expect.arrayContaining(Object.keys(await import(name))))
})

test('docs/api.md is what `npm run docs` makes', () => {
  expect(readFileSync(new URL('../../docs/api.md', import.meta.url), 'utf8') === apiReference()).toBe(true)
})

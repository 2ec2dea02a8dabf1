import { Client, Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'

test('a schema library is not made to describe every one of a million mistakes', async () => {
  let described = 0
  const input = z.object({ rows: z.array(z.string({ error: () => `mistake ${++described}` }).trim()) })
  await using client = new Client(new Registry('test', '1').tool('first', { input }, ({ rows }) => rows[0]))

  const refused = await client.callTool('first', { rows: ['good', ...Array(1_000_000).fill(0)] })
  expect(described).toBe(0)
  expect(refused).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/rows\[1\]: expected "string"/) }],
  })

  expect((await client.callTool('first', { rows: Array(300_000).fill(' a ') })).content[0].text).toBe('a')
})

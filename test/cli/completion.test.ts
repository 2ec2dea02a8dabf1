import { choices, Registry } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { afterAll, describe, expect, test } from 'vitest'
import { z } from 'zod'
import { EVERYTHING, HAS_TERMINAL, here, inTerminal, KEY, pipit, printed, useInstalled } from './command.ts'

useInstalled()
const input = z.object({
  customer: z.int(),
  tags: z.array(z.string()),
  to: z.object({ zone: z.string(), depot: z.string() }).optional(),
  speed: z.enum(['slow', 'fast']).optional(),
})
const complete = {
  customer: choices([{ value: '42', title: 'Acme Corp', description: 'Since\t1949' }, '7'], { match: 'fuzzy' }),
  tags: ['fragile, very', 'heavy'],
  'to.depot': (_typed, filled) => [`${filled['to.zone']} depot`],
}
const registry = new Registry('shop', '1')
  .tool('ship', { input, complete }, (args) => JSON.stringify(args))
  .tool('quote', { input, complete }, () => 'Ten.')
  .prompt('quote', { input: z.object({ tags: z.string() }), complete: { tags: ['of the prompt'] } }, () => 'Quote.')
const server = await serve(registry, { port: 0 })
const { url } = server
afterAll(() => server.close())

test("a tool's argument completes, with the value first and its title and description after tabs", async () => {
  expect(await printed('complete', url, 'ship', 'customer')).toBe('42\tAcme Corp\tSince\\t1949\n7\n')
  expect(await printed('complete', url, 'ship', 'speed', 'f', 'customer=42')).toBe('fast\n')
  expect(await printed('complete', url, 'ship', 'to.depot', 'to.zone=north')).toBe('north depot\n')
})

test('a prompt goes before a tool of the same name', async () => {
  expect(await printed('complete', url, 'quote', 'tags')).toBe('of the prompt\n')
  expect(await printed('complete', url, 'tool:quote', 'tags', 'h')).toBe('heavy\n')
})

test("a server that cannot complete a tool's arguments is said to be one", async () => {
  const { code, stderr } = await pipit('complete', 'echo', 'message', ...EVERYTHING)
  expect([code, stderr]).toEqual([1, expect.stringContaining("does not complete a tool's arguments")])
})

describe.runIf(HAS_TERMINAL || process.env.CI)("in a terminal (needs util-linux's script)", () => {
  test('the matched letters are underlined', async () => {
    const { stdout } = await inTerminal('env', 'FORCE_COLOR=1', here.pipit, 'complete', url, 'ship', 'customer', 'corp')
      .ended
    expect(stdout).toContain('Acme \x1b[4mCorp\x1b[24m  42')
  })

  test('a form shows titles and sends values, and completes a list one member at a time', async () => {
    const terminal = inTerminal(here.pipit, 'call', url, 'ship')
    await terminal.shows('Acme Corp  42')
    await terminal.type('corp acme', /acme█.*› Acme Corp/s)
    await terminal.type(KEY.enter, '› fragile, very')
    await terminal.type(KEY.tab, 'very█')
    await terminal.type(', h', '› fragile, very, heavy')
    await terminal.type(KEY.enter, '{"customer":42,"tags":["fragile, very","heavy"]}')
  })
})

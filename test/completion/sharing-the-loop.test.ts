// Long jobs leave turns of the event loop for other callers, and searches that cannot pause have a bound on their work.
import { Client, choices, Registry } from 'pipit-mcp'
import { suggestTool, toolSearch } from 'pipit-mcp/transforms'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'

const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index))

/** How many turns the event loop took while `job` ran. */
async function turnsDuring(job) {
  let turns = 0
  const timer = setInterval(() => turns++)
  await job().finally(() => clearInterval(timer))
  return turns
}

test('other callers are served while tools are indexed', async () => {
  const registry = new Registry('many', '1').transform(toolSearch())
  for (let number = 0; number < 2000; number++) {
    registry.tool(
      `tool${number}`,
      { description: numbered(100, (word) => `word${word + number}`).join(' ') },
      () => number,
    )
  }
  await using client = new Client(registry)
  await client.listTools()
  expect(await turnsDuring(() => client.callTool('search_tools', { query: 'word7' }))).toBeGreaterThan(3)
})

test('other callers are served while a long strict argument is checked', async () => {
  const ids = numbered(15_000, (index) => `i${index}`)
  const options = { input: z.object({ ids: z.array(z.string()) }), complete: { ids: choices(ids, { strict: true }) } }
  await using client = new Client(new Registry('s', '1').tool('count', options, (args) => args.ids.length))
  await client.listTools()
  const count = async () => expect((await client.callTool('count', { ids })).content[0].text).toBe('15000')
  expect(await turnsDuring(count)).toBeGreaterThan(1)
})

describe('a long given list that is refreshed', () => {
  const long = () => numbered(60_000, (index) => `item-${index}`)

  test('answers from its old values meanwhile, and keeps the changes made meanwhile', async () => {
    const values = long()
    const source = choices(values)
    values.push('new-in-list')
    const refreshed = source.refresh()
    source.add(['new-by-add'])
    source.delete(['item-59999'])
    expect(source('new').values).toEqual(['new-by-add'])
    await refreshed
    expect([source('new').values, source('item-59999').values]).toEqual([['new-in-list', 'new-by-add'], []])
  })

  test('ends with the values of the latest refresh', async () => {
    const values = long()
    const source = choices(values)
    const first = source.refresh()
    values.splice(0, values.length, 'only')
    await Promise.all([source.refresh(), first])
    expect(source('').values).toEqual(['only'])
  })
})

test('a loose search for very many words reads and sorts fewer values', () => {
  const source = choices(
    numbered(3000, (index) => `${'a x b y '.repeat(30)}${index}`),
    { match: 'fuzzy' },
  )
  expect(source('b a').total).toBe(3000)
  const { values, total } = source('b a '.repeat(45))
  expect(values.length).toBeGreaterThanOrEqual(10)
  expect(values.length).toBeLessThan(100)
  expect(total).toBeLessThan(1000)
})

test('a URI or a set of filled arguments past its bound is refused by name', async () => {
  const registry = new Registry('s', '1').resource('a://{+path}', {}, () => 'Read.').tool('go', {}, () => '')
  await using client = new Client(registry.transform(suggestTool()))
  expect((await client.readResource(`a://${'é'.repeat(131_068)}`)).contents[0].text).toBe('Read.')
  await expect(client.readResource(`a://${'é'.repeat(131_069)}`)).rejects.toThrow('at most 131072 characters')
  const filled = Object.fromEntries(numbered(1001, (index) => [index, 'x']))
  const { content } = await client.callTool('suggest_values', { tool: 'go', argument: 'a', filled })
  expect(content[0].text).toContain('at most 1000 fields')
})

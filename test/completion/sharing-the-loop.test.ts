// Long jobs leave turns of the event loop for other callers, and searches that cannot pause have a bound on their work.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Client, choices, inSlices, Registry } from 'pipit-mcp'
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

test('a short job does not wait in line behind long ones', async () => {
  let isOver = false
  function* long() {
    while (!isOver) yield
  }
  // biome-ignore lint/correctness/useYield: it is done in its first step
  function* short() {
    isOver = true
  }
  const jobs = [inSlices(long()), inSlices(short())]
  const wasOverAtOnce = isOver
  await Promise.all(jobs)
  expect(wasOverAtOnce).toBe(true)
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
    await nextTurn()
    const second = source.refresh()
    values.splice(0, values.length, 'only')
    await Promise.all([source.refresh(), first, second])
    expect(source('').values).toEqual(['only'])
  })

  test('is indexed once more for all the refreshes that come meanwhile, and keeps the changes after the last', async () => {
    let reads = 0
    const counted = Object.defineProperty({ value: 'counted' }, 'title', { get: () => void reads++ })
    const values = [counted, ...long()]
    const source = choices(values)
    const readsPerIndex = reads
    const refreshes = [source.refresh()]
    await nextTurn()
    for (let number = 0; number < 10; number++) {
      values.push(`new-${number}`)
      source.add(['new-before'])
      refreshes.push(source.refresh())
    }
    source.add(['new-after'])
    await refreshes[1]
    expect(source('new').values).toEqual([...numbered(10, (number) => `new-${number}`), 'new-after'])
    await Promise.all(refreshes)
    expect(reads).toBe(3 * readsPerIndex)
  })

  test('keeps its old values after a refresh that fails, and can be refreshed again', async () => {
    const values = long()
    const source = choices(values)
    values.push(undefined)
    await expect(source.refresh()).rejects.toThrow('index 60000')
    expect(source('item-59999').values).toEqual(['item-59999'])
    values[60_000] = 'mended'
    await source.refresh()
    expect(source('mended').values).toEqual(['mended'])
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
  const nested = { ['a'.repeat(1000)]: { ['b'.repeat(24)]: 'x' } }
  const refusal = await client.callTool('suggest_values', { tool: 'go', argument: 'a', filled: nested })
  expect(refusal.content[0].text).toContain('at most 1024 characters')
})

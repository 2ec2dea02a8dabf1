import { Registry } from 'pipit-mcp'
import { events } from 'pipit-mcp/events'
import { serve } from 'pipit-mcp/node'
import { expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { heard, pipit, printed, start, useInstalled } from './command.ts'

useInstalled()

test('pipit events prints matching events as lines, resumes from a cursor, and names what is unknown', async () => {
  const feed = events().type('build.failed', {
    input: z.object({ above: z.number().default(0) }),
    match: ({ n }, { above }) => Number(n) > above,
  })
  const server = await serve(new Registry('builds', '1.0').extension(feed), { port: 0 })
  onTestFinished(() => server.close())

  const running = start('events', server.url, 'build.failed', 'above=1', '--json', '--count', '1')
  await heard(running, 'stderr', /Following build.failed by push/)
  for (const n of [1, 2, 3]) await feed.emit('build.failed', { n, log: '\u009b31m' })
  const { code, stdout } = await running.ended
  const { data, cursor } = JSON.parse(stdout)
  expect([code, data.n]).toEqual([0, 2])
  expect(await printed('events', server.url, 'build.failed', '--cursor', cursor, '-n', '1')).toBe(
    '{"n":3,"log":"\\u009b31m"}\n',
  )
  expect(await pipit('events', server.url, 'build.fail')).toMatchObject({ code: 4 })
})

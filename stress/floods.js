// The floods at full size, on each backend. Only the flood of small records has a lower cap than the default.
import { MemoryHub, MemorySessionStore } from 'pipit-mcp'
import { openPostgres } from 'pipit-mcp/postgres'
import { openRedis } from 'pipit-mcp/redis'
import { openSqlite } from 'pipit-mcp/sqlite'
import { tsImport } from 'tsx/esm/api'
import { flood } from './flood.js'

const OPEN = { sqlite: openSqlite, redis: openRedis, postgres: openPostgres }

const RUNS = {
  'large sessions of a principal': { what: 'sessions', count: 2200 },
  'large anonymous sessions': { what: 'sessions', count: 2200, isAnonymous: true },
  'large anonymous handshakes': { what: 'handshakes', count: 3000, isAnonymous: true },
  'handles of a principal': { what: 'handles', count: 12_000, caps: { maxRecords: 10_000 } },
}

/** Makes every run on a new pair of backends, which `open` gives. */
async function runAll(open) {
  const figures = {}
  for (const [name, { caps, ...run }] of Object.entries(RUNS)) {
    const backends = await open(`flood${Object.keys(figures).length}`, caps)
    try {
      figures[`${name}, asked for and refused`] = [run.count, await flood({ backends, ...run })]
    } finally {
      await Promise.all(backends.map((backend) => backend.close?.()))
    }
  }
  return figures
}

export async function floods(kind) {
  if (kind === 'memory')
    return runAll((_, caps) => Array(2).fill({ hub: new MemoryHub(), sessionStore: new MemorySessionStore(caps) }))
  const { lacking, startDatabase } = await tsImport('../test/support/databases.ts', import.meta.url)
  const missing = lacking(kind)
  if (missing) throw new Error(`This scenario needs ${missing}.`)
  const database = await startDatabase(kind)
  try {
    return await runAll((prefix, caps) =>
      Promise.all([0, 1].map(() => OPEN[kind](database.target, { prefix, ...caps }))),
    )
  } finally {
    await database.remove()
  }
}

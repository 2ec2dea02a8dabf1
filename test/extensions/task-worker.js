// A worker for the tests of tasks across processes. What its handlers do goes to a ledger file, which outlives a kill.
import { once } from 'node:events'
import { appendFileSync, existsSync } from 'node:fs'
import { Registry } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { serve } from 'pipit-mcp/node'
import { openRedis } from 'pipit-mcp/redis'
import { tasks } from 'pipit-mcp/tasks'

const { STATE, PORT, LEDGER, LEASE_MS } = process.env
const backend = await openRedis(STATE)
const note = (line) => appendFileSync(LEDGER, `${line}\n`)

const registry = new Registry('jobs', '1.0', { ...backend })
  .extension(tasks({ leaseMs: Number(LEASE_MS), pollIntervalMs: 100 }))
  .tool('book', { task: true }, async (_, ex) => {
    note('started')
    return (await ex.ask('confirm', { message: 'Book?' })).action === 'accept' ? 'Booked.' : 'Left.'
  })
  .tool('hang', { task: true }, async (_, ex) => {
    note('started')
    await once(ex.signal, 'abort')
    note('aborted')
  })
  .tool('stall', { task: true }, async (_, ex) => {
    await ex.ask('go', { message: 'Stall?' })
    // Holds up the whole process, heartbeat included, until the test lets go.
    while (!existsSync(`${LEDGER}.go`)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)
    note('finished')
    return 'Done after all.'
  })

const auth = bearer({ verify: (subject) => ({ subject, scopes: [] }) })
const server = await serve(registry, { port: Number(PORT), auth, drainMs: 100 })
process.once('SIGTERM', () => server.close().then(backend.close))
console.log(server.url)

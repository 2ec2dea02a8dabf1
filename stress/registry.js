// The registry under stress. Its `measure` tool tells how the process is doing, over any transport.
import { once } from 'node:events'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { MemoryHub, MemorySessionStore, Registry, ToolError } from 'pipit-mcp'
import { events } from 'pipit-mcp/events'
import { tasks } from 'pipit-mcp/tasks'
import { z } from 'zod'

export const CITIES = Array.from({ length: 500 }, (_, number) => `City ${number} Central`)

const MIB = 2 ** 20

/**
 * `kept` caps the store and the hub; `catalog` adds so many tools and templates; `isShared` adds tasks and a large result;
 * `hasEvents` adds a type of event and a tool that emits it;
 * `mounts` puts it all two mounts deep, behind so many other mounts. The rest are the registry's options.
 */
export function stressed({ kept, catalog = 0, isShared, hasEvents, mounts, ...options }) {
  const errors = []
  let running = 0
  const served = new Registry('stressed', '1.0', {
    sessionStore: new MemorySessionStore({ maxRecords: kept }),
    hub: new MemoryHub({ maxEvents: kept }),
    onError: (error) => errors.length < 10 && errors.push(error.stack),
    ...options,
  })
  const registry = mounts ? new Registry('inner', '1.0').use((_request, _ex, next) => next()) : served
  const input = (shape) => ({ input: z.object(shape) })
  const counted = (handler) => (args, ex) => {
    running++
    ex.defer(() => running--)
    return handler(args, ex)
  }

  async function count({ to }, ex) {
    for (let step = 1; step <= to; step++) await ex.progress(step, to)
    return to
  }

  async function confirm({ text }, ex) {
    const { content } = await ex.ask('echo', { message: text, schema: ECHO })
    return content.text
  }

  async function wait(_, ex) {
    const aborted = once(ex.signal, 'abort')
    await ex.progress(1)
    await aborted
  }

  async function change({ uri, times }) {
    for (let time = 0; time < times; time++) await registry.notify.resourceUpdated(uri)
  }

  async function measure() {
    const dirty = process.memoryUsage()
    await nextTurn()
    gc()
    gc()
    const clean = process.memoryUsage()
    const open = (kind) => process.getActiveResourcesInfo().filter((resource) => resource === kind).length
    return {
      heapMiB: (clean.heapUsed + clean.arrayBuffers) / MIB,
      uncollectedMiB: (dirty.heapUsed + dirty.arrayBuffers) / MIB,
      peakMiB: process.resourceUsage().maxRSS / 1024,
      timers: open('Timeout'),
      sockets: open('TCPSocketWrap'),
      running,
      errors,
    }
  }

  for (let item = 0; item < catalog; item++) {
    registry.tool(`tool-${item}`, input({ a: z.number() }), ({ a }) => a)
    registry.resource(`shelf://${item}/{name}`, {}, ({ name }) => name)
  }
  if (hasEvents) {
    const feed = events({ pollMs: 10 }).type('counted')
    registry.extension(feed).tool('emit', input({ first: z.number(), count: z.number() }), async ({ first, count }) => {
      for (let n = first; n < first + count; n++) await feed.emit('counted', { n, padding: 'x'.repeat(1000) })
    })
  }
  if (isShared) {
    registry
      .extension(tasks())
      .tool('task', { task: true }, (_, ex) => once(ex.signal, 'abort').then(() => ''))
      .tool('large', {}, () => 'x'.repeat(8_000_000))
  }
  registry
    .tool('add', input({ a: z.number(), b: z.number() }), ({ a, b }) => a + b)
    .tool('echo', input({ text: z.string() }), async ({ text }) => text)
    .tool('rows', input({ rows: z.array(z.object({ id: z.number() })) }), ({ rows }) => ({ rows }))
    .tool('refuse', input({ text: z.string() }), ({ text }) => Promise.reject(new ToolError(text)))
    .tool('count', input({ to: z.number() }), counted(count))
    .tool('confirm', input({ text: z.string() }), counted(confirm))
    .tool('wait', {}, counted(wait))
    .tool('change', input({ uri: z.string(), times: z.number() }), change)
    .tool('measure', {}, measure)
    .prompt('visit', { ...input({ city: z.string() }), complete: { city: CITIES } }, ({ city }) => `Visit ${city}.`)
    .resource('note://{name}', {}, ({ name }) => name)
  if (!mounts) return served
  for (let team = 0; team < mounts; team++) {
    served.mount(
      new Registry(`team${team}`, '1.0').tool('add', {}, () => team),
      { prefix: `team${team}` },
    )
  }
  return served.mount(new Registry('middle', '1.0').mount(registry))
}

const ECHO = z.object({ text: z.string() })

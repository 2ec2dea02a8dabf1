import { Caller } from '../load/caller.js'
import { CONFIG_URI } from '../servers/catalog.js'

const WARM_UP = 200
const STREAMS = 800

/** A row of the heap that one open, idle stream holds. A legacy stream's session is opened before, and not counted. */
export function idleStreamRow(era, peers) {
  const heapOf = (library) => async (bench) => {
    const server = await bench.host([`servers/${library}`, 'http', 'streaming'], { key: `idle ${era}` })
    const caller = new Caller(server, era)
    const sessions = []
    while (era === 'legacy' && sessions.length < WARM_UP + STREAMS) sessions.push(await caller.handshake())

    const listeners = []
    async function heapAfter(count) {
      for (let opened = 0; opened < count; opened++) {
        // Each stream has a connection to itself, so that none is counted in the heap before.
        const listener = new Caller(server, era)
        listeners.push(listener)
        await (era === 'modern' ? listener.listen(CONFIG_URI) : listener.openStream(sessions.pop()))
      }
      return server.ask('heap')
    }
    const before = await heapAfter(WARM_UP)
    const value = ((await heapAfter(STREAMS)) - before) / STREAMS / 1024
    await Promise.all([caller, ...listeners].map((one) => one.close()))
    return { value }
  }
  const contenders = Object.fromEntries(['floor', 'pipit', ...peers].map((library) => [library, heapOf(library)]))
  return { name: `${era} idle stream`, contenders, target: { times: 2, orWithin: 1 } }
}

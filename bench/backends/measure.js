import { setTimeout as sleep } from 'node:timers/promises'
import { Caller } from '../load/caller.js'
import { wrk } from '../load/wrk.js'
import { CONFIG_URI } from '../servers/catalog.js'

const ADD = { method: 'tools/call', params: { name: 'add', arguments: { a: 20, b: 22 } } }
const TOUCH = { method: 'tools/call', params: { name: 'touch', arguments: {} } }
const TALLY = { method: 'tools/call', params: { name: 'tally', arguments: {} } }
const CONNECTIONS = 32
/** How long the load outlasts the timed part, which follows a warm-up of its own length. */
const MARGIN_SECONDS = 0.25
const PATIENCE_MS = 30_000

const percentile = (values, share) => Float64Array.from(values).sort()[Math.floor(values.length * share)]

/** Calls per second. Each connection has a session of its own, because touches of one session would be merged. */
export async function callRate(worker, era, { seconds }) {
  const caller = new Caller(worker, era)
  const requests = []
  while (requests.length < (era === 'legacy' ? CONNECTIONS : 1)) {
    requests.push(caller.prepare(ADD, era === 'legacy' ? await caller.handshake() : undefined))
  }
  await caller.close()

  const observer = new Caller(worker, 'modern')
  const tallyAfterPause = async () => {
    await sleep(seconds * 1000)
    const { result } = JSON.parse(await observer.send(observer.prepare(TALLY)))
    return result.content[0].text.split(' ').map(Number)
  }
  const observe = async () => {
    const [callsBefore, start] = await tallyAfterPause()
    const [callsAfter, end] = await tallyAfterPause()
    return ((callsAfter - callsBefore) * 1000) / (end - start)
  }

  const connections = CONNECTIONS / requests.length
  const load = { url: worker.url, expect: ['"text":"42"'], connections, seconds: 2 * seconds + MARGIN_SECONDS }
  const running = requests.map(({ headers, body }) => wrk({ ...load, headers, body }))
  const [rate] = await Promise.all([observe(), ...running]).finally(() => observer.close())
  return rate
}

/** Milliseconds from calling a tool on one worker until its notification has reached every stream on the other. */
export async function deliveryTimes(publishing, listening, { streams, events }) {
  const publisher = new Caller(publishing, 'modern')
  const listeners = Array.from({ length: streams }, () => new Caller(listening, 'modern'))
  try {
    for (let from = 0; from < streams; from += 200) {
      await Promise.all(listeners.slice(from, from + 200).map((listener) => listener.listen(CONFIG_URI)))
    }
    const touch = publisher.prepare(TOUCH)
    const times = []
    const warmUp = Math.ceil(events / 5)
    while (times.length < warmUp + events) {
      // Without a varying pause, every event would meet a polling backend at the same point of its cycle.
      await sleep((times.length * 3) % 5)
      const arrived = arrival(listeners)
      const start = performance.now()
      const [end] = await Promise.all([arrived, publisher.send(touch)])
      times.push(end - start)
    }
    return { p50: percentile(times.slice(warmUp), 0.5), p99: percentile(times.slice(warmUp), 0.99) }
  } finally {
    await Promise.all([publisher, ...listeners].map((caller) => caller.close()))
  }
}

/** The time at which the last listener hears of the update. */
function arrival(listeners) {
  const waiting = new Set(listeners)
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`${waiting.size} streams never heard the event.`)), PATIENCE_MS)
    for (const listener of listeners) {
      listener.onNotification = (text) => {
        if (text.includes('notifications/resources/updated')) waiting.delete(listener)
        if (waiting.size > 0) return
        clearTimeout(timer)
        resolve(performance.now())
      }
    }
  })
}

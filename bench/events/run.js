// node bench/events/run.js [WORD...]: poll and push, on Pipit and on the official SDK; with words, the rows that start so.
// Each server has one core, and the load another.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { hangUp, jsonOf, modern } from '../../stress/wire.js'
import { pinned, pinSelf } from '../load/cores.js'
import { loop } from '../load/loop.js'

const SERVER = fileURLToPath(new URL('server.js', import.meta.url))
const SUBSCRIPTION = { name: 'incident.created', arguments: { service: 'db' } }
const SECONDS = 1.5
const show = (number) => Math.round(number).toLocaleString('en')

async function start(contender) {
  const child = spawn(...pinned('measured', process.execPath, [SERVER, contender]), {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  })
  const answer = async () => (await once(child, 'message'))[0]
  return { url: await answer(), emit: (count) => child.send(count) && answer(), stop: () => child.kill('SIGKILL') }
}

/** Runs `work` twice, and gives the second run's count for each second, and for each second of the server's processor. */
async function rates(server, work) {
  await work()
  const [cpu, began] = [await server.emit(0), performance.now()]
  const count = await work()
  const seconds = (performance.now() - began) / 1000
  return `${show(count / seconds)} (${show(count / ((await server.emit(0)) - cpu))})`
}

async function polls(server, count) {
  const poll = async (cursor) =>
    (await jsonOf(await modern(server.url, 'events/poll', { ...SUBSCRIPTION, cursor }))).result
  const { cursor } = await poll(null)
  await server.emit(count)
  return rates(server, async () => {
    let done = 0
    async function step() {
      assert.equal((await poll(cursor)).events.length, count)
      done++
    }
    await loop(step, { seconds: SECONDS })
    return done
  })
}

/** Opens streams. `deliver` emits events, and resolves when every stream has had every one. */
async function withStreams(server, count, use) {
  const responses = []
  let owed = 0
  let settle
  async function open() {
    const response = await modern(server.url, 'events/stream', SUBSCRIPTION)
    assert.match(response.headers['content-type'], /event-stream/)
    let unfinished = ''
    response.setEncoding('utf8').on('data', (text) => {
      const messages = (unfinished + text).split('\n\n')
      unfinished = messages.pop()
      for (const message of messages) if (message.includes('"notifications/events/event"') && --owed === 0) settle()
    })
    responses.push(response)
  }
  while (responses.length < count) await Promise.all(Array.from({ length: Math.min(200, count) }, open))
  async function deliver(events) {
    owed = events * count
    const delivered = new Promise((resolve) => {
      settle = resolve
    })
    await Promise.all([server.emit(events), delivered])
    return events * count
  }
  return use(deliver).finally(() => responses.forEach(hangUp))
}

async function medianMs(deliver) {
  const times = []
  while (times.length < 3) {
    const began = performance.now()
    await deliver(1)
    times.push(performance.now() - began)
  }
  return show(times.sort((a, b) => a - b)[1])
}

const ROWS = {
  'Polls that find nothing': (server) => polls(server, 0),
  'Polls that find 50 events': (server) => polls(server, 50),
  'Deliveries to 32 streams': (server) => withStreams(server, 32, (deliver) => rates(server, () => deliver(1000))),
  'One event to 10,000 streams, ms': (server) => withStreams(server, 10_000, medianMs),
}

const words = process.argv.slice(2)
pinSelf()
console.log("Rates are for each second, and in brackets for each second of the server's processor.\n")
console.log('| | Pipit | Official SDK |\n|---|---|---|')
for (const [label, measure] of Object.entries(ROWS)) {
  if (words.length > 0 && !words.some((word) => label.startsWith(word))) continue
  const cells = []
  for (const contender of ['pipit', 'official']) {
    const server = await start(contender)
    cells.push(await measure(server).finally(server.stop))
  }
  console.log(`| ${label} | ${cells.join(' | ')} |`)
}
process.exit()

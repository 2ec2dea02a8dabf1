// A worker for the fleet tests. Side effects go to a ledger file, which outlives a kill.
import { once } from 'node:events'
import { appendFileSync, existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Registry } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { tasks } from 'pipit-mcp/tasks'

const { KIND, STATE, PREFIX, PORT, LEDGER } = process.env
const [open] = Object.values(await import(`pipit-mcp/${KIND}`))
const backend = await open(STATE, { prefix: PREFIX, timeoutMs: 2000 })

const note = (line) => appendFileSync(LEDGER, `${line}\n`)
const named = { input: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] } }

/** Waits until the test lets go of the name. */
async function heldUp(name) {
  while (!existsSync(`${LEDGER}.${name}`)) await sleep(50)
}

async function chargeSlowly(name, ex) {
  await ex.once('charge', () => note(`charged ${name}`))
  await heldUp(name)
  if (name !== 'ending') await ex.ask('receipt', { message: 'A receipt?' })
  return `Paid ${name}.`
}

const registry = new Registry('fleet', '1.0', { ...backend })
  .extension(tasks())
  .tool('job', { ...named, task: true }, ({ name }) => heldUp(name).then(() => `Finished ${name}.`))
  .tool('hold', named, ({ name }, ex) => chargeSlowly(name, ex))
  .tool('pay', named, async ({ name }, ex) => {
    const answer = await ex.ask('confirm', { message: `Pay for ${name}?` })
    return answer.action === 'accept' ? chargeSlowly(name, ex) : 'Cancelled.'
  })
  .prompt('greet', { ...named, complete: { name: ['Ada', 'Alan', 'Grace'] } }, ({ name }) => `Greet ${name}.`)
  .resource('news://{name}', { name: 'news' }, ({ name }) => name)
  .tool('ping', {}, () => 'Pong.')
  .tool('book', named, async ({ name }, ex) => {
    const answer = await ex.ask('confirm', { message: `Book ${name}?` })
    if (answer.action !== 'accept') return 'Cancelled.'
    await ex.once('charge', () => note(`charged ${name}`))
    // Leaves time for a kill to fall between the side effect and the stored reply.
    await sleep(20)
    return `Booked ${name}.`
  })
  .tool('hang', named, async ({ name }, ex) => {
    ex.progress(1)
    await once(ex.signal, 'abort')
    note(`cancelled ${name}`)
  })
  .tool('announce', named, async ({ name }) => {
    await registry.notify.resourceUpdated(`news://${name}`)
    return 'Announced.'
  })
  .tool('count', {}, (_, ex) => ex.session.update('count', (count = 0) => count + 1))

const server = await serve(registry, { port: Number(PORT) })
process.once('SIGTERM', () => server.close().then(backend.close))
console.log(server.url)

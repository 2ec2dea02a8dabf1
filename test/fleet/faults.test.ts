import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { describeOn, newPrefix } from '../state/backends.ts'
import { relayTo } from '../state/relay.ts'
import { KINDS } from '../support/databases.ts'
import { startWorker, temporaryFolder } from './processes.ts'
import { ACCEPT, initialize, legacySession, modernCaller, outcome } from './wire.ts'

const eventually = (value) => expect.poll(value, { timeout: 15_000, interval: 10 })
const updates = (stream) => stream.messages.flatMap(({ params }) => params?.uri?.slice('news://'.length) ?? [])
const numbers = (length) => Array.from({ length }, (_, n) => n)

/** Maps with 24 steps in flight. */
async function inParallel(items, step) {
  const results = []
  const queue = items.entries()
  const lane = async () => {
    for (const [index, item] of queue) results[index] = await step(item, index)
  }
  await Promise.all(numbers(24).map(lane))
  return results
}

async function startFleet(KIND, STATE) {
  const env = { KIND, STATE, PREFIX: newPrefix(), LEDGER: join(temporaryFolder(), 'ledger') }
  writeFileSync(env.LEDGER, '')
  const workers = await Promise.all(numbers(3).map(() => startWorker('test/fleet/worker.js', env)))
  let turn = 0
  const next = () => workers[turn++ % workers.length].url
  const ledger = () => readFileSync(env.LEDGER, 'utf8').split('\n').slice(0, -1)
  return { workers, next, ledger, modern: modernCaller(next) }
}

/** A legacy and a modern stream, each watching the given news. */
async function watch(session, modern, names) {
  const uris = names.map((name) => `news://${name}`)
  const legacyStream = await session.stream()
  for (const uri of uris) await session.ask('resources/subscribe', { uri })
  const modernStream = await modern.ask('subscriptions/listen', { notifications: { resourceSubscriptions: uris } })
  await eventually(() => modernStream.messages).toHaveLength(1)
  return [legacyStream, modernStream]
}

async function questionOn(reply) {
  await eventually(() => reply.messages[0]?.method).toBe('elicitation/create')
  return reply.messages[0]
}

for (const kind of KINDS) {
  describeOn(kind, (database) => {
    test('three workers, each message to the next one', async () => {
      const { next, ledger, modern } = await startFleet(kind, database().target)
      const session = await legacySession(next)

      const completion = { ref: { type: 'ref/prompt', name: 'greet' }, argument: { name: 'name', value: 'a' } }
      for (const { result } of [
        await session.ask('completion/complete', completion),
        await outcome(modern.ask('completion/complete', completion)),
      ]) {
        expect(result.completion.values).toEqual(['Ada', 'Alan'])
      }

      const booking = await session.start('book', 'Lima')
      await session.send({ id: (await questionOn(booking)).id, result: ACCEPT })
      expect((await outcome(booking)).text).toBe('Booked Lima.')

      const { result } = await modern.call('book', 'Oslo')
      expect((await modern.confirm('Oslo', result.requestState)).text).toBe('Booked Oslo.')
      expect((await modern.confirm('Oslo', result.requestState)).text).toBe('Booked Oslo.')

      const hanging = await session.start('hang', 'Rome')
      await session.send({ method: 'notifications/cancelled', params: { requestId: hanging.id } })
      await eventually(ledger).toEqual(['charged Lima', 'charged Oslo', 'cancelled Rome'])

      // A call's stream breaks off, and is resumed at a second worker while the answer goes to the third.
      const broken = await session.start('book', 'Pisa')
      const question = await questionOn(broken)
      broken.hangUp()
      const resumed = session.stream(broken.lastEventId)
      await session.send({ id: question.id, result: ACCEPT })
      expect(await outcome(resumed)).toMatchObject({ id: broken.id, text: 'Booked Pisa.' })

      const streams = await watch(session, modern, ['a', 'b', 'c'])
      for (const name of ['a', 'unwatched', 'b']) await modern.call('announce', name)
      for (const stream of streams) await eventually(() => updates(stream)).toEqual(['a', 'b'])
      streams[0].hangUp()
      await modern.call('announce', 'c')
      const again = await session.stream(streams[0].lastEventId)
      await modern.call('announce', 'a')
      await eventually(() => updates(again)).toEqual(['c', 'a'])

      await session.end()
      expect(await again.ended).toBe(true)
      for (const _ of numbers(3)) expect((await session.call('ping')).status).toBe(404)
    })

    test('concurrent session updates from different workers lose no write', async () => {
      const session = await legacySession((await startFleet(kind, database().target)).next)
      const counts = await inParallel(numbers(120), async () => Number((await session.call('count')).text))
      expect(counts.sort((a, b) => a - b)).toEqual(numbers(120).map((n) => n + 1))
    })

    test('a kill under load and a restart of every worker lose nothing, and repeat nothing', {
      timeout: 120_000,
    }, async () => {
      const { workers, next, ledger, modern } = await startFleet(kind, database().target)
      const [victim] = workers
      const sessions = await inParallel(numbers(1000), () => legacySession(next))
      const trips = await inParallel(numbers(1000), async (n) => {
        const name = `trip${n}`
        return { name, state: (await modern.call('book', name)).result.requestState }
      })
      const doomed = await sessions[0].start('hang', 'doomed', victim.url)
      await eventually(() => doomed.messages).toHaveLength(1)

      // Half of the questions are answered around the kill. The others stay pending through every restart.
      const cutOff = new Set()
      let killed: Promise<unknown>
      await inParallel(trips.slice(0, 500), async ({ name, state }, n) => {
        if (n === 250) killed = victim.stop('SIGKILL')
        const { url } = workers[n % 3]
        const replies = await Promise.allSettled([modern.confirm(name, state, url), sessions[n].call('ping', '', url)])
        if (url === victim.url && replies.some(({ reason }) => reason)) cutOff.add(name)
        else expect(replies.map(({ value, reason }) => reason ?? value.text)).toEqual([`Booked ${name}.`, 'Pong.'])
      })
      await killed
      expect(await doomed.ended).toBe(false)
      expect(cutOff.size).toBeGreaterThan(0)

      await victim.start()
      const afterKill = outcome(sessions[0].stream(doomed.lastEventId))
      expect(await afterKill).toMatchObject({ id: doomed.id, error: { message: expect.stringMatching(/is gone/) } })
      for (const worker of workers) {
        expect(await worker.stop('SIGTERM')).toBe(0)
        await worker.start()
      }

      await inParallel(sessions, async (session) => expect((await session.call('ping')).text).toBe('Pong.'))
      const booked = await inParallel(trips, async ({ name, state }) => {
        const { text, error } = await modern.confirm(name, state)
        // Only a call that was running when its worker died has no outcome.
        if (cutOff.has(name) && /in progress/.test(error?.message)) return []
        expect(text).toBe(`Booked ${name}.`)
        return `charged ${name}`
      })
      const charged = new Set(ledger())
      expect(ledger()).toHaveLength(charged.size)
      expect(booked.flat().filter((line) => !charged.has(line))).toEqual([])
      expect(booked.flat().length).toBeGreaterThanOrEqual(1000 - 24)
    })

    test.each(kind === 'sqlite' ? ['is locked'] : ['restarts', 'is cut off'])(
      'while the database %s, only requests that need it get a 503, and all recovers',
      async (fault) => {
        const relay = fault === 'is cut off' && (await relayTo(database().target))
        const { next, ledger, modern } = await startFleet(kind, (relay || database()).target)
        const session = await legacySession(next)
        const streams = await watch(session, modern, ['before', 'after'])
        const { requestState } = (await modern.call('book', 'Oslo')).result
        const booking = await session.start('book', 'Lima')
        const answer = { id: (await questionOn(booking)).id, result: ACCEPT }
        await modern.call('announce', 'before')

        await (relay ? relay.cut() : database().stop())
        try {
          const needy = [
            outcome(initialize(next())),
            modern.call('book', 'Rome'),
            modern.confirm('Oslo', requestState),
            session.call('count'),
            session.end(),
            // A locked SQLite file can still be read.
            ...(kind === 'sqlite'
              ? []
              : [session.call('ping'), outcome(session.stream()), outcome(session.send(answer))]),
          ]
          for (const _ of numbers(3)) expect((await modern.call('ping')).text).toBe('Pong.')
          expect((await Promise.all(needy)).map(({ status }) => status)).toEqual(needy.map(() => 503))
        } finally {
          await (relay ? relay.mend() : database().start())
        }

        for (const count of ['1', '2', '3']) expect((await session.call('count')).text).toBe(count)
        expect((await modern.confirm('Oslo', requestState)).text).toBe('Booked Oslo.')
        await session.send(answer)
        expect((await outcome(booking)).text).toBe('Booked Lima.')
        await modern.call('announce', 'after')
        for (const stream of streams) await eventually(() => updates(stream)).toEqual(['before', 'after'])
        expect(ledger()).toEqual(['charged Oslo', 'charged Lima'])
      },
    )
  })
}

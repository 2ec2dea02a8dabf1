// Redis as people have it set up: the backend works there, or says on opening why it cannot.
import { createClient } from 'redis'
import { expect, onTestFinished, test } from 'vitest'
import { freePort, startDatabase } from '../support/databases.ts'
import { describeOn, expectToWork, newPrefix, opened } from './backends.ts'

async function send(url, ...command) {
  const client = await createClient({ url }).connect()
  return client.sendCommand(command).finally(() => client.destroy())
}

/** Starts a Redis of the test's own, and gives its URL. */
async function startedWith(...flags) {
  const database = await startDatabase('redis', flags)
  onTestFinished(database.remove)
  return database.target
}

describeOn('redis', (database) => {
  /** Makes a user that may use the keys under one prefix, and opens the backend as that user. */
  async function openAs(...rules) {
    const name = newPrefix()
    await send(database().target, 'ACL', 'SETUSER', name, 'on', '>secret', `~${name}:*`, ...rules)
    return opened('redis', database().target.replace('//', `//${name}:secret@`), { prefix: name })
  }

  test("puts every key under the keyPrefix of the user's own client", async () => {
    const url = `${database().target}/1`
    const under = (keyPrefix) => opened('redis', createClient({ url, keyPrefix }))
    const [production, staging] = [await under('prod:'), await under(Buffer.from('staging:'))]
    await expectToWork(production)
    await staging.sessionStore.create('key', 1, 60_000)
    await staging.hub.publish('topic', 1)
    expect(await production.sessionStore.get('key')).toBeUndefined()
    expect((await production.hub.read('topic')).events).toEqual([])
    const keys = await send(url, 'KEYS', '*')
    expect(new Set(keys.map((key) => key.split(':', 2).join(':')))).toEqual(new Set(['prod:pipit', 'staging:pipit']))
  })

  test('reaches state that lies outside a keyPrefix through a copy of the client without it', async () => {
    const [url, prefix] = [database().target, newPrefix()]
    await (await opened('redis', url, { prefix })).sessionStore.create('key', 1, 60_000)
    const client = createClient({ url, keyPrefix: 'prod:' })
    const { sessionStore } = await opened('redis', client.duplicate({ keyPrefix: undefined }), { prefix })
    expect(await sessionStore.get('key')).toEqual({ value: 1, version: 1 })
  })

  test('works for a user who has only its own keys, and no dangerous commands', async () => {
    await expectToWork(await openAs('+@all', '-@dangerous'))
  })

  test('names the commands that an ACL refuses', async () => {
    await expect(openAs('+@all', '-time', '-xread')).rejects.toThrow(/refuses TIME, XREAD\. Allow/)
    await expect(openAs('+@all', '-@scripting')).rejects.toThrow(/evalsha/i)
  })

  test('refuses a cluster, even one whose only node holds every slot', async () => {
    const url = await startedWith('--cluster-enabled', 'yes', '--cluster-port', `${await freePort()}`)
    await send(url, 'CLUSTER', 'ADDSLOTSRANGE', '0', '16383')
    await expect.poll(() => send(url, 'CLUSTER', 'INFO')).toContain('cluster_state:ok')
    await expect(opened('redis', url)).rejects.toThrow(/it is a cluster/)
  })

  test('refuses a replica', async () => {
    const url = await startedWith('--replicaof', '127.0.0.1', new URL(database().target).port)
    await expect(opened('redis', url)).rejects.toThrow(/read-only replica/)
  })

  test('refuses a server that evicts keys, unless that is allowed', async () => {
    const url = await startedWith('--maxmemory-policy', 'volatile-lru')
    await expectToWork(await opened('redis', url))
    await send(url, 'CONFIG', 'SET', 'maxmemory', '100mb')
    await expect(opened('redis', url)).rejects.toThrow(/volatile-lru.*noeviction/)
    await expectToWork(await opened('redis', url, { allowEviction: true }))
  })
})

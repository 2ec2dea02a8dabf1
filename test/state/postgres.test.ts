// PostgreSQL as people have it set up: the backend works there, or says on opening why it cannot.
import { expect, onTestFinished, test } from 'vitest'
import { describeOn, expectToWork, newPrefix, opened, runSql } from './backends.ts'

describeOn('postgres', (database) => {
  const run = (...statements) => runSql(database().target, ...statements)
  const open = (target, prefix = newPrefix()) => opened('postgres', target, { prefix, timeoutMs: 20_000 })

  /** Makes a role with no privileges, and gives its name and URL. */
  async function newRole() {
    const role = newPrefix()
    await run(`CREATE ROLE ${role} LOGIN`, 'REVOKE CREATE ON SCHEMA public FROM PUBLIC')
    return { role, target: database().target.replace('postgres@', `${role}@`) }
  }

  test('works under a publication of all tables', async () => {
    await run('CREATE PUBLICATION everything FOR ALL TABLES')
    onTestFinished(() => run('DROP PUBLICATION everything'))
    await expectToWork(await open(database().target))
  })

  test('keeps its tables in the first schema of the search path, apart from those of another schema', async () => {
    await run('CREATE SCHEMA one', 'CREATE SCHEMA other')
    const inSchema = (schema) => open(`${database().target}?options=-c%20search_path%3D${schema}`, 'app')
    const [one, other] = [await inSchema('one'), await inSchema('other')]
    await expectToWork(one)
    await one.sessionStore.create('key', 1, 60_000)
    expect(await other.sessionStore.get('key')).toBeUndefined()
    expect(await run('SELECT key FROM one.app_records')).toEqual([{ key: 'key' }])
  })

  test('tells a role that may not create the tables what to do', async () => {
    await expect(open((await newRole()).target)).rejects.toThrow(/may not create the table.*Open the backend once/)
  })

  test('names the grants that a role lacks, and works once it has them', async () => {
    const { role, target } = await newRole()
    const prefix = newPrefix()
    await open(database().target, prefix)
    await run(`GRANT SELECT ON ${prefix}_state, ${prefix}_records TO ${role}`)
    const { message } = await open(target, prefix).catch((error) => error)
    expect(message).toContain(`GRANT UPDATE ON "${prefix}_state" TO ${role};`)
    await run(message.slice(message.indexOf('GRANT')))
    await expectToWork(await open(target, prefix))
  })

  test.each([
    ['default_transaction_read_only = on', /read-only.*primary/],
    ['default_transaction_isolation = serializable', /serializable.*read committed/],
  ])('refuses %s', async (setting, advice) => {
    const { role, target } = await newRole()
    await run(`ALTER ROLE ${role} SET ${setting}`)
    await expect(open(target)).rejects.toThrow(advice)
  })

  test('refuses an encoding that cannot hold all text', async () => {
    await run(`CREATE DATABASE western ENCODING 'LATIN1' TEMPLATE template0`)
    await expect(open(database().target.replace(/postgres$/, 'western'))).rejects.toThrow(/LATIN1.*UTF8/)
  })
})

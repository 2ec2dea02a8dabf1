// Real databases for tests and benchmarks, each on a loopback port of its own and in a temporary folder.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { PYTHON } from './python.ts'

export interface Database {
  /** A URL, or SQLite's path. */
  readonly target: string
  /** Kills the server as a crash would. SQLite, which has none, is locked against writers instead. */
  stop(): Promise<void>
  /** Starts it again on the same port and data. */
  start(): Promise<void>
  /** Suspends a server's processes, so that it takes connections and answers nothing. Gives the function that resumes them. */
  freeze?(): () => void
  remove(): Promise<void>
}

export type Kind = 'sqlite' | 'redis' | 'postgres'
export const KINDS: Kind[] = ['sqlite', 'redis', 'postgres']

const require = createRequire(import.meta.url)
const DEBIAN_POSTGRES = '/usr/lib/postgresql'

/** The path of a program, also where Debian keeps it off the PATH. */
export function findProgram(name: string) {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : []
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    ...versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
  ]
  return folders.map((folder) => join(folder, name)).find(existsSync)
}

/** Opens a file with the driver that `openSqlite` would take. */
export function sqliteDatabase(path: string) {
  const Driver = process.getBuiltinModule?.('node:sqlite')?.DatabaseSync ?? require('better-sqlite3')
  return new Driver(path)
}

function works(attempt: () => unknown) {
  try {
    return Boolean(attempt())
  } catch {
    return false
  }
}

const NEEDS = {
  sqlite: { 'a built better-sqlite3': () => [sqliteDatabase(':memory:').close()] },
  redis: { 'redis-server': () => findProgram('redis-server'), 'the package redis': () => require.resolve('redis') },
  postgres: { PostgreSQL: () => findProgram('initdb'), 'the package pg': () => require.resolve('pg') },
  pgbouncer: { PgBouncer: () => findProgram('pgbouncer') },
  python: { "Python's mcp package (see test/support/python.ts)": () => existsSync(PYTHON) },
  nginx: { nginx: () => findProgram('nginx') },
}

/** What this machine lacks for the given parts, if anything. In CI nothing may be lacking. */
export function lacking(...parts: (keyof typeof NEEDS)[]) {
  const needs = parts.flatMap((part) => Object.entries(NEEDS[part]))
  const missing = needs.flatMap(([name, check]) => (works(check) ? [] : name)).join(' and ')
  if (missing && process.env.CI === 'true') throw new Error(`CI must not skip these tests: install ${missing}.`)
  if (missing) console.warn(`Skipping the ${parts.join(' and ')} tests: this machine lacks ${missing}.`)
  return missing
}

export async function freePort() {
  // Below the ports that the system hands out, one of which another test could get while a server is stopped.
  const port = randomInt(11_000, 32_000)
  const server = createServer().listen(port, '127.0.0.1')
  const isFree = await once(server, 'listening').then(
    () => true,
    (error) => (error.code === 'EADDRINUSE' ? false : Promise.reject(error)),
  )
  await new Promise((resolve) => server.close(resolve))
  return isFree ? port : freePort()
}

/** A server process that says `ready` in its log when it is. */
function daemon(command: string, args: string[], ready: RegExp, signal: NodeJS.Signals, options = {}) {
  let stop = async () => {}
  let pid: number
  return {
    stop: () => stop(),
    freeze() {
      process.kill(pid, 'SIGSTOP')
      const children = spawnSync('pgrep', ['-P', `${pid}`], { encoding: 'utf8' }).stdout.match(/\d+/g) ?? []
      for (const child of children) process.kill(Number(child), 'SIGSTOP')
      return () => {
        for (const id of [...children.splice(0), pid]) process.kill(Number(id), 'SIGCONT')
      }
    },
    async start() {
      const child = spawn(command, args, { ...options, env: { ...process.env, LC_ALL: 'C' } })
      pid = child.pid as number
      const closed = once(child, 'close')
      const kill = () => child.kill(signal)
      process.once('exit', kill)
      stop = async () => {
        process.off('exit', kill)
        kill()
        await closed
      }
      let log = ''
      await new Promise((resolve, reject) => {
        for (const stream of [child.stdout, child.stderr]) {
          stream.on('data', (chunk) => {
            log = log.slice(-4000) + chunk
            if (ready.test(log)) resolve(undefined)
          })
        }
        closed.then(() => reject(new Error(`${command} ended:\n${log}`)), reject)
      })
    },
  }
}

/** PostgreSQL and PgBouncer refuse to run as root. */
function postgresUser(folder: string) {
  if (process.getuid?.() !== 0) return {}
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(spawnSync('id', [flag, 'postgres']).stdout))
  chownSync(folder, uid, gid)
  return { uid, gid }
}

const SERVERS = {
  async sqlite(folder: string) {
    const target = join(folder, 'state.db')
    let holder: { exec(sql: string): void; close(): void } | undefined
    return {
      target,
      async stop() {
        holder ??= sqliteDatabase(target)
        holder?.exec('PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE')
      },
      async start() {
        holder?.close()
        holder = undefined
      },
    }
  },

  async redis(folder: string, flags: string[]) {
    const port = await freePort()
    const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--dir', folder, '--appendonly', 'yes', '--save', '']
    const server = daemon(findProgram('redis-server'), [...args, ...flags], /Ready to accept/, 'SIGKILL')
    return { target: `redis://127.0.0.1:${port}`, ...server }
  },

  async postgres(folder: string, flags: string[]) {
    const port = await freePort()
    const options = { ...postgresUser(folder), cwd: folder }
    const initdb = findProgram('initdb')
    execFileSync(initdb, ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '-N'], options)
    const args = ['-D', folder, '-h', '127.0.0.1', '-p', `${port}`, '-k', '', ...flags]
    const server = daemon(join(initdb, '../postgres'), args, /ready to accept connections/, 'SIGQUIT', options)
    return { target: `postgres://postgres@127.0.0.1:${port}/postgres`, ...server }
  },
}

/** `flags` are added to the server's command line. */
export async function startDatabase(kind: Kind, flags: string[] = []): Promise<Database> {
  const folder = mkdtempSync(join(tmpdir(), `pipit-${kind}-`))
  const server = await SERVERS[kind](folder, flags)
  await server.start()
  return {
    ...server,
    async remove() {
      await (kind === 'sqlite' ? server.start() : server.stop())
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

/** PgBouncer with its default settings, in front of a PostgreSQL that `startDatabase` gave. */
export async function startPgBouncer(postgres: Database, mode: 'session' | 'transaction') {
  const folder = mkdtempSync(join(tmpdir(), 'pipit-pgbouncer-'))
  const port = await freePort()
  const settings = `
    [databases]
    * = host=127.0.0.1 port=${new URL(postgres.target).port} user=postgres
    [pgbouncer]
    listen_addr = 127.0.0.1
    listen_port = ${port}
    unix_socket_dir =
    auth_type = any
    pool_mode = ${mode}
  `
  writeFileSync(join(folder, 'pgbouncer.ini'), settings.replace(/^ +/gm, ''))
  const options = { ...postgresUser(folder), cwd: folder }
  const server = daemon(findProgram('pgbouncer'), ['pgbouncer.ini'], /process up/, 'SIGKILL', options)
  await server.start()
  return {
    target: `postgres://postgres@127.0.0.1:${port}/postgres`,
    async remove() {
      await server.stop()
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

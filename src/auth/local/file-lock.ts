import { pause } from '../../runtime/timers.ts'
import { nodeModule } from './node-modules.ts'

const HEARTBEAT = 1000
/** A holder that has shown no sign of life for this long is dead. */
const STALE = 10_000
const POLL = 25
/** What renaming onto a folder that is not empty gives. Windows says EPERM. */
const TAKEN = ['ENOTEMPTY', 'EEXIST', 'EPERM']

/**
 * Runs `work` while holding a lock that all processes respect. The lock is a folder with one file, named after its
 * holder. Breaking a dead holder's lock deletes that file by name, so two who both try cannot break a live one.
 */
export async function withFileLock<T>(lock: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const fs = await nodeModule('fs/promises')
  const holder = crypto.randomUUID()

  async function take(): Promise<boolean> {
    const draft = `${lock}.${holder}`
    await fs.mkdir(draft, { recursive: true, mode: 0o700 })
    try {
      await fs.writeFile(`${draft}/${holder}`, '')
      await fs.rename(draft, lock)
      return true
    } catch (error) {
      await fs.rm(draft, { recursive: true, force: true })
      if (TAKEN.includes((error as NodeJS.ErrnoException).code ?? '')) return false
      throw error
    }
  }

  async function release(name: string | undefined): Promise<void> {
    if (name) await fs.rm(`${lock}/${name}`, { force: true })
    // This fails, as it should, if the next holder is already in.
    await fs.rmdir(lock).catch(() => {})
  }

  async function isHeld(): Promise<boolean> {
    const [name] = await fs.readdir(lock).catch(() => [])
    const seen = name ? await fs.stat(`${lock}/${name}`).catch(() => undefined) : undefined
    if (seen && Math.abs(Date.now() - seen.mtimeMs) < STALE) return true
    await release(name)
    return false
  }

  while ((await isHeld()) || !(await take())) {
    await pause(POLL)
    signal?.throwIfAborted()
  }
  const heartbeat = setInterval(() => fs.utimes(`${lock}/${holder}`, new Date(), new Date()).catch(() => {}), HEARTBEAT)
  try {
    return await work()
  } finally {
    clearInterval(heartbeat)
    await release(holder)
  }
}

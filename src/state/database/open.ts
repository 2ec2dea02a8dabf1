import { reportingOnce } from './failure.ts'
import { LogHub } from './log-hub.ts'
import type { Backend, Settings } from './options.ts'
import { RecordStore } from './record-store.ts'
import { ServerNames } from './server-names.ts'
import { FORMAT, type Storage } from './storage.ts'

/** Builds the hub and the store on a database, and sweeps it until it is closed. */
export async function openBackend(storage: Storage, settings: Settings): Promise<Backend> {
  try {
    checkFormat(await storage.prepare(), settings.prefix)
    await storage.upgrade?.()
  } catch (error) {
    await storage.close()
    throw error
  }

  const hub = new LogHub(storage.log, settings)
  const sessionStore = new RecordStore(storage.records, settings.storeCaps)
  const names = settings.hasDefaultPrefix ? new ServerNames(storage.records) : undefined
  let closing: Promise<void> | undefined
  const attempt = reportingOnce((error) => closing ?? settings.onError(error))
  async function sweep(): Promise<void> {
    await storage.log.trim()
    await storage.records.sweep()
    await names?.restore()
  }
  const sweeper = setTimeout(async () => {
    await attempt(sweep())
    if (!closing) sweeper.refresh()
  }, settings.sweepMs).unref()

  return {
    hub: names?.divideHub(hub) ?? hub,
    sessionStore: names?.divideStore(sessionStore) ?? sessionStore,
    close(): Promise<void> {
      clearTimeout(sweeper)
      closing ??= Promise.resolve(names?.settled())
        .then(() => hub.stop())
        .then(() => storage.close())
      return closing
    },
  }
}

function checkFormat(found: number, prefix: string): void {
  if (found === FORMAT) return
  throw new Error(
    `The shared state under the prefix "${prefix}" has format ${found}, and this release of pipit-mcp reads ` +
      `format ${FORMAT}. Run the release that wrote it, or start afresh under another prefix.`,
  )
}

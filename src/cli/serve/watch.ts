// Restarts a server when its files change. A new version takes the port only once it has loaded.
import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { type FSWatcher, realpathSync, watch as watchFolder } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { SIGNAL_EXITS } from '../failure.ts'
import type { Report } from './worker.ts'

/** An editor's save is several events. */
const SETTLE_MS = 100
/** How long the old version's calls get to finish. */
const DRAIN_MS = 2000

const DIST = join(dirname(createRequire(import.meta.url).resolve('pipit-mcp/package.json')), 'dist')

export function watch(file: string, port: number | undefined): void {
  let serving: ChildProcess | undefined
  let loading: ChildProcess | undefined
  let isFirst = true
  let isBroken = false
  let timer: NodeJS.Timeout | undefined

  const follow = followFiles((path, isImported) => {
    // What mends a broken import may be a file that does not exist yet.
    if (!isImported && !(isBroken && /\.([cm]?[jt]sx?|json)$/.test(path))) return
    clearTimeout(timer)
    timer = setTimeout(start, SETTLE_MS)
  })

  function start(): void {
    void stop(loading)
    const worker = fork(join(DIST, 'cli-worker.js'), [file])
    let wasRefused = false
    loading = worker
    worker.on('message', async (report: Report) => {
      if (worker !== loading) return
      if ('port' in report) {
        if (!isFirst) console.log(`Restarted ${file}`)
        serving = worker
        loading = undefined
        port = report.port
        isFirst = isBroken = false
        return
      }
      follow(report.files)
      wasRefused = !report.loaded
      if (wasRefused) return
      await stop(serving)
      serving = undefined
      if (worker === loading) worker.send({ port, isFirst }, () => {})
    })
    worker.on('close', async () => {
      if (worker !== loading && (worker !== serving || worker.killed)) return
      isBroken = true
      if (worker === serving) serving = undefined
      else if (serving && !wasRefused) {
        // It may have crashed on something that the old version holds, such as a port of its own.
        await stop(serving)
        serving = undefined
        return start()
      }
      console.error(serving ? 'Still serving the last version that worked.' : 'Waiting for a change.')
    })
  }

  follow([realpathSync(file)])
  start()
  for (const name of Object.keys(SIGNAL_EXITS)) {
    process.once(name, async () => {
      const workers = [serving, loading]
      serving = loading = undefined
      clearTimeout(timer)
      await Promise.all(workers.map(stop))
      process.exit()
    })
  }
}

async function stop(worker: ChildProcess | undefined): Promise<void> {
  if (!worker || worker.exitCode !== null || worker.signalCode) return
  const deadline = setTimeout(() => worker.kill('SIGKILL'), DRAIN_MS)
  if (!worker.killed) worker.kill()
  await once(worker, 'exit')
  clearTimeout(deadline)
}

/** Gives a function that adds files to follow. Their folders are watched, since many editors save by replacing. */
function followFiles(changed: (path: string, isImported: boolean) => void): (files: string[]) => void {
  const followed = new Set<string>()
  const watchers = new Map<string, FSWatcher>()
  return (files) => {
    for (const path of files) {
      if (followed.size > 0 && (path.includes('node_modules') || path.startsWith(DIST))) continue
      followed.add(path)
    }
    // Watched anew each time, since a folder that was removed and made again is another folder.
    for (const folder of new Set([...followed].map(dirname))) {
      const old = watchers.get(folder)
      try {
        const watcher = watchFolder(folder, (_event, name) => {
          const path = join(folder, name ?? '')
          changed(path, followed.has(path))
        })
        watcher.on('error', () => {})
        watchers.set(folder, watcher)
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
      }
      old?.close()
    }
  }
}

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'

/** A folder that lasts until the end of the test. A concurrent test passes its own `onTestFinished`, here and below. */
export function temporaryFolder(atEnd = onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'pipit-fleet-'))
  atEnd(() => rmSync(folder, { recursive: true }))
  return folder
}

/** Starts a worker, which says when it listens, and keeps its port across restarts. It ends with the test. */
export async function startWorker(script: string, env, atEnd = onTestFinished) {
  let port = '0'
  let stop: (signal: NodeJS.Signals) => Promise<number | null>
  const worker = {
    url: '',
    /** Gives the exit code. */
    stop: (signal: NodeJS.Signals) => stop(signal),
    async start() {
      const child = spawn(process.execPath, [script], { env: { ...process.env, ...env, PORT: port } })
      const exited = once(child, 'close')
      let complaints = ''
      child.stderr.on('data', (chunk) => {
        complaints = complaints.slice(-4000) + chunk
      })
      stop = async (signal) => {
        child.kill(signal)
        return (await exited)[0]
      }
      const crashed = exited.then(() => Promise.reject(new Error(`The worker exited:\n${complaints}`)))
      const [line] = await Promise.race([once(child.stdout, 'data'), crashed])
      worker.url = String(line).trim()
      if (URL.canParse(worker.url)) port = new URL(worker.url).port
    },
  }
  atEnd(async () => void (await worker.stop('SIGKILL')))
  await worker.start()
  return worker
}

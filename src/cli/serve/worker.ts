// One version of a watched module, in a process of its own. It loads, reports, and listens once it is told to.
import { once } from 'node:events'
import { createRequire, register } from 'node:module'
import { fileURLToPath } from 'node:url'
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads'
import { ignoreClosedOutput, reportFailure } from '../failure.ts'
import { enableTypeScript, loadRegistry, serversFor } from './load.ts'
import { announce, listen } from './transports.ts'

/** What a worker tells the watcher: that loading is over and which files it took, then the port that it serves. */
export type Report = { loaded: boolean; files: string[] } | { port: number }

const HOOKS = `
let port
export const initialize = (data) => void (port = data)
export async function resolve(specifier, context, next) {
  const found = await next(specifier, context)
  port.postMessage(found.url)
  return found
}`

/** Gives a function that lists the files imported since. */
function trackImports(): () => string[] {
  const { port1, port2 } = new MessageChannel()
  register(`data:text/javascript,${encodeURIComponent(HOOKS)}`, { data: port2, transferList: [port2] })
  return () => {
    const files = Object.keys(createRequire(import.meta.url).cache)
    for (let next = receiveMessageOnPort(port1); next; next = receiveMessageOnPort(port1)) {
      if (next.message.startsWith('file:')) files.push(fileURLToPath(next.message))
    }
    return files
  }
}

function tell(report: Report): Promise<unknown> {
  return new Promise((resolve) => process.send?.(report, resolve))
}

const file = process.argv[2] as string
ignoreClosedOutput()
process.on('disconnect', () => process.exit())
await enableTypeScript(file)
const imported = trackImports()
const registry = await loadRegistry(file).catch((error) => {
  reportFailure(error)
  // This is no broken edit: an exit with no report has the watcher stop the old version and try again.
  if (/INUSE|BUSY|LOCKED/.test(error.cause?.code)) process.exit()
})
const go = once(process, 'message')
await tell({ loaded: Boolean(registry), files: imported() })
if (!registry) process.exit()

const [{ port, isFirst }] = await go
const served = (await listen(await serversFor(file), registry, port).catch(reportFailure)) ?? process.exit()
if (isFirst) announce(served)
await tell({ port: Number(new URL(served.url).port || 80) })

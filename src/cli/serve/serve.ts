import type { Servable } from '../../index.ts'
import type { ConnectOptions } from '../command.ts'
import { usage } from '../failure.ts'
import { splitTarget, type Target } from '../target.ts'
import { enableTypeScript, loadRegistry, serversFor } from './load.ts'
import { announce, closeOnSignal, listen, type Servers } from './transports.ts'

export interface ServeOptions extends ConnectOptions {
  port?: number
  watch?: boolean
  stdio?: boolean
}

export async function serve(words: string[], afterDashes: string[], options: ServeOptions): Promise<void> {
  const { port, watch, stdio, ...connecting } = options
  const [target, operands] = splitTarget(words, afterDashes)
  if (operands.length > 0) throw usage('serve takes one server. Put several in a config file, and serve that.')
  if (target.kind !== 'module' && watch) throw usage('--watch is for a module.')
  if (target.kind === 'module' && Object.keys(connecting).length > 0) {
    throw usage('A module is served as it is: it takes only --port, --watch and --stdio.')
  }
  if (target.kind === 'module' && watch) return (await import('./watch.ts')).watch(target.file, port)
  if (!stdio) return announce(await listen(...(await load(target, connecting)), port))

  // What a module prints while it loads would be taken for a message.
  const { stdout, stderr } = process
  const { write } = stdout
  stdout.write = stderr.write.bind(stderr)
  const [{ serveStdio }, registry] = await load(target, connecting)
  stdout.write = write
  closeOnSignal(serveStdio(registry))
}

async function load(target: Target, options: ConnectOptions): Promise<[Servers, Servable]> {
  if (target.kind === 'module') {
    await enableTypeScript(target.file)
    return Promise.all([serversFor(target.file), loadRegistry(target.file)])
  }
  const registry =
    target.kind === 'url' || target.kind === 'program'
      ? (await import('./relay.ts')).relayOf(target, options)
      : (await import('../documents.ts')).registryIn(target, options, true)
  return Promise.all([import('../../node/index.ts'), registry])
}

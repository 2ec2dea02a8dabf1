import type { Servable } from '../../index.ts'
import type { Served } from '../../node/index.ts'
import { Exit, Failure, SIGNAL_EXITS } from '../failure.ts'
import { checkFile, enableTypeScript, loadRegistry, serversFor } from './load.ts'

export async function serveFile(file: string, options: { stdio?: boolean; port?: number }): Promise<void> {
  checkFile(file)
  await enableTypeScript(file)
  if (!options.stdio) return announce(await listen(file, await loadRegistry(file), options.port))

  // What the module prints while it loads would be taken for a message.
  const { stdout, stderr } = process
  const { write } = stdout
  stdout.write = stderr.write.bind(stderr)
  const [registry, { serveStdio }] = await Promise.all([loadRegistry(file), serversFor(file)])
  stdout.write = write
  closeOnSignal(serveStdio(registry))
}

export async function listen(file: string, registry: Servable, port = 3000): Promise<Served> {
  const { serve } = await serversFor(file)
  const served = await serve(registry, { port, console: true }).catch((error) => {
    if (error.syscall !== 'listen') throw error
    const why = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${error.code})`
    throw new Failure(Exit.failed, `Port ${port} ${why}. Choose another with --port, or a free one with --port 0.`)
  })
  closeOnSignal(served)
  return served
}

export function announce({ url, consoleUrl }: Served): void {
  console.log(`MCP endpoint  ${url}\nConsole       ${consoleUrl}`)
}

/** The first signal lets calls in flight finish; a second does not wait for them. */
function closeOnSignal(served: { close(): Promise<void> }): void {
  let isClosing = false
  for (const [name, exitCode] of Object.entries(SIGNAL_EXITS)) {
    process.on(name, () => {
      if (isClosing) process.exit(exitCode)
      isClosing = true
      void served.close().finally(() => process.exit())
    })
  }
}

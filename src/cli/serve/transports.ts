import type { Servable } from '../../index.ts'
import type { Served } from '../../node/index.ts'
import { Exit, Failure, SIGNAL_EXITS } from '../failure.ts'

/** `pipit-mcp/node`, from the copy of the package that made the registry. */
export type Servers = typeof import('../../node/index.ts')

export async function listen({ serve }: Servers, registry: Servable, port = 3000): Promise<Served> {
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
export function closeOnSignal(served: { close(): Promise<void> }): void {
  let isClosing = false
  for (const [name, exitCode] of Object.entries(SIGNAL_EXITS)) {
    process.on(name, () => {
      if (isClosing) process.exit(exitCode)
      isClosing = true
      void served.close().finally(() => process.exit())
    })
  }
}

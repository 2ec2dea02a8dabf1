// Tells what piece of work the running code belongs to, also after that work has awaited something.
const hooks = globalThis.process?.getBuiltinModule?.('node:async_hooks')
let storage: { getStore(): unknown; run<T>(work: object, run: () => T): T; disable(): void } | undefined
let running = 0

/** False in a browser, in workerd without `nodejs_compat`, and on Node before 20.16. */
export const KNOWS_CONTEXT: boolean = hooks !== undefined

/** The work that the calling code was started by, which may have ended since. */
export function currentContext(): unknown {
  return storage?.getStore()
}

/** Runs a function as part of `work`. Call `leaveContext` when that has ended. */
export function enterContext<T>(work: object, run: () => T): T {
  running++
  storage ??= hooks && new hooks.AsyncLocalStorage()
  return storage ? storage.run(work, run) : run()
}

export function leaveContext(): void {
  // Before Node 24 a storage that is in use slows every promise of the process.
  if (--running === 0 && Number.parseInt(globalThis.process?.versions?.node, 10) < 24) {
    try {
      storage?.disable()
    } catch {
      // workerd gives a version of Node, but has no such cost and refuses the call.
    }
  }
}

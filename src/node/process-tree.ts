// A server is often a grandchild, behind npx or a shell. On POSIX it is started as a process group, and ended as one.
import type { ChildProcess } from 'node:child_process'
import { pause } from '../runtime/timers.ts'

export const HAS_GROUPS = process.platform !== 'win32'

const TERMINATE_MS = 1000
const POLL_MS = 10
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

const groups = new Set<number>()

/** A group of its own no longer gets the terminal's Ctrl-C, so it is ended when this process ends. */
export function adoptTree({ pid }: ChildProcess): void {
  if (!HAS_GROUPS || pid === undefined || groups.add(pid).size > 1) return
  process.on('exit', terminateAll)
  for (const signal of SIGNALS) process.prependListener(signal, passOn)
}

/** Asks the child and all that it started to end, and forces those that do not. */
export async function endTree({ pid }: ChildProcess): Promise<void> {
  if (pid === undefined) return
  if (!HAS_GROUPS) {
    const { execFile } = await import('node:child_process')
    return new Promise((resolve) => execFile('taskkill', ['/pid', String(pid), '/t', '/f'], () => resolve()))
  }
  let isAlive = signalGroup(pid, 'SIGTERM')
  for (let waited = 0; isAlive && waited < TERMINATE_MS; waited += POLL_MS) {
    await pause(POLL_MS)
    isAlive = signalGroup(pid, 0)
  }
  if (isAlive) signalGroup(pid, 'SIGKILL')
  groups.delete(pid)
  if (groups.size === 0) stopWatching()
}

function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal)
  } catch {
    return false
  }
}

function terminateAll(): void {
  for (const pid of groups) signalGroup(pid, 'SIGTERM')
}

/** Listening to a signal switches off its default, so that is restored unless the program handles it too. */
function passOn(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) {
    stepAside(signal)
    return
  }
  terminateAll()
  stopWatching()
  process.kill(process.pid, signal)
}

/**
 * Libraries such as signal-exit also act only as the last listener, and each would wait for the other. So the others
 * get the signal alone. If the last of them leaves, to raise it again, we are back in time to get that one.
 */
function stepAside(signal: NodeJS.Signals): void {
  const comeBack = (): void => {
    process.off('removeListener', ifLast)
    if (groups.size > 0 && !process.listeners(signal).includes(passOn)) process.prependListener(signal, passOn)
  }
  const ifLast = (): unknown => process.listenerCount(signal) === 0 && comeBack()
  process.off(signal, passOn).on('removeListener', ifLast)
  process.nextTick(comeBack)
}

function stopWatching(): void {
  process.off('exit', terminateAll)
  for (const signal of SIGNALS) process.off(signal, passOn)
}

// What is measured gets one core, and what loads it gets another, so that neither takes time from the other.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'

function allowedCores() {
  if (process.platform !== 'linux') return []
  const [, list] = /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync('/proc/self/status', 'utf8'))
  return list.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number)
    return Array.from({ length: last - first + 1 }, (_, index) => first + index)
  })
}

const allowed = allowedCores()
const CORES = { measured: `${allowed[0]}`, load: `${allowed.at(-1)}`, all: allowed.join(',') }

export const canPin = allowed.length > 1

/** The first two arguments of `spawn`, to run a command on the `measured` core, the `load` core or `all`. */
export function pinned(role, command, args) {
  return canPin ? ['taskset', ['-c', CORES[role], command, ...args]] : [command, args]
}

/** Moves this process to the load core. */
export function pinSelf() {
  if (canPin) execFileSync('taskset', ['-acp', CORES.load, `${process.pid}`])
}

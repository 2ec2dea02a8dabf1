import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { Caller } from '../load/caller.js'
import { pinned } from '../load/cores.js'
import { HOST } from '../load/processes.js'
import { check } from './operations.js'

async function firstAnswer(child, operation) {
  const caller = await new Caller({ child }, 'legacy').connect()
  if (operation) check(await caller.send(caller.prepare(operation)), operation)
}

/** A row of the milliseconds from spawning a stdio server to its answer to `initialize`, or to `operation` after that. */
export function startUpRow(name, setup, target, operation) {
  const timed = (library) => (bench) => ({
    async sample() {
      const start = performance.now()
      const command = pinned('measured', bench.node, [
        HOST,
        `servers/${library === 'floor' ? 'floor-with-schemas' : library}`,
        'stdio',
        setup,
      ])
      const child = spawn(...command, { stdio: ['pipe', 'pipe', 'ignore'] })
      const exited = once(child, 'exit')
      const crashed = exited.then(() => Promise.reject(new Error('The server exited before it answered.')))
      try {
        await Promise.race([firstAnswer(child, operation), crashed])
        return { value: performance.now() - start }
      } finally {
        child.stdin.on('error', () => {})
        child.kill('SIGKILL')
        await exited
      }
    },
  })
  const libraries = ['floor', 'pipit', 'baseline', 'official', 'tmcp', 'fastmcp']
  return {
    name,
    contenders: Object.fromEntries(libraries.map((library) => [library, timed(library)])),
    target,
  }
}

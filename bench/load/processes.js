import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { pinned } from './cores.js'

export const HOST = fileURLToPath(new URL('../host.js', import.meta.url))

/** Starts host.js with `args` on one core, and waits until it is ready. `ask` runs one of its commands. */
export async function startHost(node, args, { core = 'measured', env } = {}) {
  const child = spawn(...pinned(core, node, ['--expose-gc', HOST, ...args]), {
    stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
    env: { ...process.env, NODE_ENV: 'production', ...env },
  })
  let complaints = ''
  child.stderr.on('data', (chunk) => {
    complaints = (complaints + chunk).slice(-2000)
  })
  const exited = once(child, 'exit')
  const crashed = exited.then(() => Promise.reject(new Error(`${args.join(' ')} exited: ${complaints}`)))
  const answer = async () => {
    const [{ result, error }] = await Promise.race([once(child, 'message'), crashed])
    if (error) throw new Error(error)
    return result
  }
  const url = await answer()
  if (url) child.stdout.resume()
  return {
    child,
    url,
    crashed,
    ask(command, input) {
      child.send({ command, input })
      return answer()
    },
    stop() {
      child.kill('SIGKILL')
      return exited
    },
  }
}

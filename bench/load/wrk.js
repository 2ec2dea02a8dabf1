import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { pinned } from './cores.js'

const SCRIPT = fileURLToPath(new URL('checked.lua', import.meta.url))
let firstId = 1e9

export function requireWrk() {
  if (!spawnSync('wrk', ['--version']).error) return
  throw new Error('HTTP load comes from wrk, which is not on the PATH. Install it: `apt-get install wrk` on Debian.')
}

/**
 * POSTs `body` to `url` for `seconds`, from the load core, with each `$ID` in it replaced by a fresh id. Every answer must
 * have status 200, carry an id that is waiting, hold each text in `expect` and be `bytes` long or more; else this throws.
 * Requests take `tokens` in turn. Gives answers per second, and the 99th percentile of their latency in milliseconds.
 */
export async function wrk({ url, headers, body, expect, bytes = 0, tokens = [], seconds, connections = 32 }) {
  firstId += 2e6
  const args = [
    ...['-t1', `-c${connections}`, `-d${Math.ceil(seconds)}s`, '--timeout', '30s', '-s', SCRIPT],
    ...Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]),
    ...[url, '--', `${firstId}`, `${bytes}`, body, ...expect],
  ]
  const child = spawn(...pinned('load', 'wrk', args), { stdio: ['pipe', 'pipe', 'inherit'] })
  await new Promise((resolve) => child.stdin.end(tokens.join('\n'), resolve))
  // wrk's own duration is in whole seconds. Interrupted, it stops and reports as usual.
  const timer = setTimeout(() => child.kill('SIGINT'), seconds * 1000)
  const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]).finally(() => clearTimeout(timer))

  const [, right, wrong, microseconds, p99, sample] = /^RESULT (\d+) (\d+) (\d+) (\d+) (.*)/ms.exec(output) ?? []
  if (right === undefined) throw new Error(`wrk gave no result: ${output}`)
  if (wrong !== '0') throw new Error(`${wrong} wrong or lost answers, such as: ${sample.trim()}`)
  return { value: (right * 1e6) / microseconds, p99: p99 / 1000, count: Number(right) }
}

// Runs the official conformance suite: npm run conformance [-- server|proxy|client|authorization [PATTERN]]
// A scenario counts only if, on every revision that it applies to, it ran checks and none failed or warned.
import { execFile, execSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { signIn, startLogin } from './login.js'
import { whyNotThroughProxy } from './proxy-limits.js'

// The suite skips this one whatever the server does. The behaviour is tested in test/extensions.
const ALWAYS_SKIPPED = 'tasks-status-notifications'

const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const [onlySide, pattern = ''] = process.argv.slice(2)
const suiteNode = here('suite/node_modules/node/bin/node')
const suiteMain = here('suite/node_modules/@modelcontextprotocol/conformance/dist/index.js')

if (!existsSync(suiteNode)) execSync('npm ci', { cwd: here('suite'), stdio: ['ignore', 2, 2] })

function suite(...args) {
  return new Promise((resolve) => {
    const child = execFile(
      suiteNode,
      ['--require', here('loopback.cjs'), suiteMain, ...args],
      (error, stdout, stderr) => resolve({ failed: Boolean(error), output: stdout + stderr }),
    )
    if (args[0] !== 'authorization') return
    createInterface(child.stdout).on('line', (line) => line.startsWith('http://127.0.0.1:') && signIn(line))
  })
}

async function scenariosOf(side) {
  const { output } = await suite('list', `--${side}`)
  return [...output.matchAll(/^ {2}- (\S+) \[(.+)\]$/gm)]
    .map(([, name, tags]) => ({ name, wires: tags.split(',') }))
    .filter(({ name }) => new RegExp(pattern).test(name))
}

/** What went wrong on one wire; nothing if it passed. */
async function problemsOf(side, target, name, wire) {
  const folder = mkdtempSync(join(tmpdir(), 'pipit-conformance-'))
  const version = wire === 'extension' ? [] : ['--spec-version', wire]
  // One authorization scenario needs what the other found, so they run together, and each is judged by its own checks.
  const selection = side === 'authorization' ? [] : ['--scenario', name]
  const { failed, output } = await suite(side, ...target, ...selection, ...version, '-o', folder)
  const checks = readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('checks.json') && (selection.length > 0 || file.includes(name)))
    .flatMap((file) => JSON.parse(readFileSync(join(folder, file), 'utf8')))
  rmSync(folder, { recursive: true })

  const problems = checks
    .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
    .map((check) => `${check.status} ${check.id}: ${check.errorMessage ?? check.description}`)
  // The harness validates whatever traffic there was, so that check alone does not show that the scenario ran.
  if (!checks.some(({ status, id }) => status === 'SUCCESS' && !id.startsWith('wire-schema'))) {
    problems.push('it ran no checks')
  }
  if (failed && (problems.length === 0 || pattern)) problems.push(output.slice(-6000))
  return problems.map((problem) => `${wire}: ${problem}`)
}

/** `whyNot` gives the reason that a scenario cannot pass, for one that is left out. */
async function score(side, target, label = side, whyNot = () => undefined) {
  const scenarios = await scenariosOf(side)
  const queue = scenarios.values()
  let passed = 0
  const work = async () => {
    for (const { name, wires } of queue) {
      if (whyNot(name)) {
        console.log(`omit ${label} ${name}: ${whyNot(name)}`)
        continue
      }
      const problems = []
      for (const wire of wires) problems.push(...(await problemsOf(side, target, name, wire)))
      const verdict = problems.length === 0 ? 'pass' : name === ALWAYS_SKIPPED ? 'skip' : 'FAIL'
      console.log([`${verdict} ${label} ${name}`, ...problems].join('\n       '))
      if (verdict === 'pass') passed++
      if (verdict === 'FAIL') process.exitCode = 1
    }
  }
  // One server scenario's notifications would reach another's listeners, so only clients run two at a time.
  await Promise.all(side === 'client' ? [work(), work()] : [work()])
  if (scenarios.length === 0) process.exitCode = 1
  return `${label} ${passed}/${scenarios.length}`
}

/** Runs a program that prints its URL, for as long as `use` takes. */
async function withServer(args, use) {
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] })
  try {
    const [url] = await once(createInterface(server.stdout), 'line')
    return await use(url)
  } finally {
    server.kill()
  }
}

function scoreThroughProxy(upstream) {
  const whyNot = (name) => whyNotThroughProxy(name, upstream)
  return withServer([here('server.js')], (far) =>
    withServer([here('proxy.js'), far, upstream], (url) =>
      score('server', ['--url', url], `proxy to ${upstream}`, whyNot),
    ),
  )
}

const scores = []
const runs = (side) => onlySide === undefined || onlySide === side
if (runs('server')) scores.push(await withServer([here('server.js')], (url) => score('server', ['--url', url])))
if (runs('proxy')) scores.push(...(await Promise.all(['2026-07-28', '2025-11-25'].map(scoreThroughProxy))))
if (runs('client')) {
  scores.push(await score('client', ['--command', `"${process.execPath}" "${here('client.js')}"`]))
}
if (runs('authorization')) {
  const { target, close } = await startLogin()
  scores.push(await score('authorization', target).finally(close))
}
console.log(scores.join(', '))

// Usage: node bench/matchers/run.js [--quick] [--only PATTERN] [--checkout FOLDER] [--json FILE] [--seed N]
// Compares choices() with other matchers. --quick types fewer queries into the same lists. --only picks among the
// parts below. --checkout adds the files, commit subjects and authors of a git checkout to the quality lists.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { LARGE_LISTS } from './lists.js'
import { MATCHERS, MODES } from './matchers.js'
import { measureQuality } from './quality.js'
import { report } from './report.js'
import { targetsOf } from './targets.js'

const text = { type: 'string' }
const { values: options } = parseArgs({
  options: { quick: { type: 'boolean' }, only: text, checkout: text, json: text, seed: text },
})
// New queries at every run, so that nothing can be tuned to them.
const seed = Number(options.seed ?? Math.floor(Math.random() * 1e6))
const folder = mkdtempSync(join(tmpdir(), 'pipit-matchers-'))
const sizes = {}

function fileOf(name) {
  const file = join(folder, name)
  if (existsSync(file)) return file
  const list = LARGE_LISTS[name]()
  sizes[name] = list.length
  writeFileSync(file, JSON.stringify(list))
  return file
}

function measure(task, list, matcher, sessions) {
  const job = JSON.stringify({ task, file: list && fileOf(list), matcher, sessions, seed })
  const script = fileURLToPath(new URL('measure.js', import.meta.url))
  const flags = ['--expose-gc', '--max-old-space-size=4096']
  return JSON.parse(execFileSync(process.execPath, [...flags, script, job], { stdio: ['ignore', 'pipe', 'inherit'] }))
}

function byName(names, measureOne) {
  return Object.fromEntries(names.map((name) => [name, measureOne(name)]))
}

const start = options.quick ? 10 : 70
const PARTS = {
  quality: () => measureQuality({ count: options.quick ? 40 : 300, seed, checkout: options.checkout }),
  ways: () =>
    byName(['million', 'ids', 'urls', 'runs'], (list) =>
      byName(['fuzzy', 'fuzzysort', 'uFuzzy'], (matcher) => measure('ways', list, matcher, options.quick ? 1 : 3)),
    ),
  keystroke: () =>
    byName(['cities', 'hundredThousand', 'million'], (list) =>
      byName(Object.keys(MATCHERS), (matcher) => measure('keystroke', list, matcher, start)),
    ),
  narrowed: () => byName(MODES, (mode) => measure('narrowed', 'citiesByCountry', mode, start * 4)),
  changes: () => byName(['prefix', 'fuzzy'], (mode) => measure('changes', 'million', mode, start * 100)),
  refresh: () =>
    byName(options.quick ? ['prefix'] : ['prefix', 'fuzzy'], (mode) => measure('refresh', 'million', mode)),
  tree: () => measure('tree', 'tree', 'fuzzy', options.quick ? 20 : 100),
  small: () => measure('small', undefined, undefined, start * 10),
}

try {
  const chosen = Object.keys(PARTS).filter((name) => name.match(options.only ?? ''))
  const machine = `${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}`
  const results = { machine, seed, sizes, ...byName(chosen, (name) => PARTS[name]()) }
  results.targets = targetsOf(results)
  console.log(report(results))
  if (options.json) writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`)
} finally {
  rmSync(folder, { recursive: true })
}

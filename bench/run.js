import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { install } from './install.js'
import { canPin, pinned, pinSelf } from './load/cores.js'
import { requireWrk } from './load/wrk.js'
import { LEGEND, sectionText } from './report/markdown.js'
import { isPublished } from './report/published.js'
import { judge } from './report/targets.js'

const USAGE = `npm run bench -- [options]
  --only PATTERN  the rows whose "section/row" matches this regular expression
  --published     only the rows that docs/performance.md shows
  --baseline DIR  also measure the Pipit that is built in that checkout
  --without LIST  leave out these contenders, as in official,fastmcp
  --list          print every "section/row", and stop
  --quick         one short round: shows that every row works, but is too noisy to quote
  --seconds N     timed seconds for each figure (default 1.5)
  --rounds N      how many turns those seconds are split into (default 5)
  --node PATH     the Node that runs what is measured; "24" installs and uses Node 24
  --json FILE     write the results there
  --from FILE     measure nothing: print the results in that file`
const SIDE_PACKAGES = ['matchers', 'backends', 'providers', 'proxy', 'openapi']

const inBench = (path) => fileURLToPath(new URL(path, import.meta.url))

function readOptions() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }]
  const options = {
    only: text,
    seconds: text,
    rounds: text,
    node: text,
    json: text,
    baseline: text,
    without: text,
    published: flag,
    from: text,
    list: flag,
    quick: flag,
  }
  const { values } = parseArgs({ options: { ...options, help: flag } })
  const seconds = Number(values.seconds ?? (values.quick ? 0.2 : 1.5))
  const rounds = Number(values.rounds ?? (values.quick ? 1 : 5))
  if (!(Number.isInteger(rounds) && rounds > 0)) throw new Error('--rounds must be a whole number above zero.')
  if (!(seconds / rounds > 0.19)) throw new Error(`--seconds must be a number, ${(0.2 * rounds).toFixed(1)} or more.`)
  return { ...values, only: new RegExp(values.only ?? '', 'i'), seconds, rounds }
}

function nodeFor(choice = process.execPath) {
  if (choice !== '24') return choice
  install(inBench('node24'), { scripts: true })
  return inBench('node24/node_modules/node/bin/node')
}

/** Readies the contenders that only some runs have, and gives the names of those that sit this one out. */
function absentContenders({ baseline, without }, version) {
  const absent = without?.split(',') ?? []
  if (baseline === undefined) absent.push('baseline')
  else if (!existsSync(resolve(baseline, 'dist/index.js'))) throw new Error(`${baseline} has no dist/. Build it first.`)
  else process.env.BENCH_BASELINE = pathToFileURL(resolve(baseline, 'dist')).href
  if (Number.parseInt(version, 10) < 24) absent.push('mcp-use')
  if (!absent.includes('mcp-use')) install(inBench('mcp-use'))
  return absent
}

async function measureSections(sections, node, absent, options) {
  const { measureRow, openBench } = await import('./measure.js')
  const bench = await openBench(node, absent)
  const results = []
  for (const [index, { group, ...section }] of sections.entries()) {
    const { lowerIsBetter } = section
    const rows = []
    for (const row of section.rows) {
      const cells = await measureRow(bench, row, options)
      const doors = ['', ' fetch'].filter((suffix) => `pipit${suffix}` in cells)
      const verdicts = doors.map((suffix) => ({ suffix, ...judge(cells, row.target, lowerIsBetter, suffix) }))
      rows.push({ name: row.name, cells, verdicts })
    }
    results.push({ ...section, rows })
    console.log(sectionText(results.at(-1)))
    if (sections[index + 1]?.group !== group) await bench.stopHosts()
  }
  return results
}

function runSidePackage(name, node, { quick }) {
  install(inBench(name))
  mkdirSync(inBench('.cache'), { recursive: true })
  const file = inBench(`.cache/${name}-results.json`)
  const args = [inBench(`${name}/run.js`), ...(quick ? ['--quick'] : []), '--json', file]
  const { status, stdout } = spawnSync(...pinned('all', node, args), { encoding: 'utf8', stdio: ['ignore', 'pipe', 2] })
  console.log(stdout)
  return { name, text: stdout, ...(status === 0 ? { results: JSON.parse(readFileSync(file)) } : { failed: true }) }
}

async function measure(options) {
  install(inBench('.'))
  // The sections import the packages that were just installed.
  const { SECTIONS } = await import('./sections/index.js')
  const isChosen = (name) => options.only.test(name) && (!options.published || isPublished(name))
  const sections = SECTIONS.map((section) => ({
    ...section,
    rows: section.rows.filter((row) => isChosen(`${section.name}/${row.name}`)),
  })).filter(({ rows }) => rows.length)
  const sides = SIDE_PACKAGES.filter((name) => isChosen(`${name}/`) && existsSync(inBench(`${name}/run.js`)))
  const names = [...sections.flatMap(({ name, rows }) => rows.map((row) => `${name}/${row.name}`)), ...sides]
  if (names.length === 0) throw new Error('No row matches --only. See them all with --list.')
  if (options.list) return console.log(names.join('\n'))

  requireWrk()
  const node = nodeFor(options.node)
  const version = execFileSync(node, ['-p', 'process.versions.node'], { encoding: 'utf8' }).trim()
  const heading = `Node ${version} on ${cpus().length} cores of ${cpus()[0].model}${canPin ? '' : ', not pinned'}.\n`
  const absent = absentContenders(options, version)
  console.log(heading)
  pinSelf()
  return {
    node: version,
    heading,
    sections: await measureSections(sections, node, absent, options),
    sides: sides.map((name) => runSidePackage(name, node, options)),
  }
}

function reprint(file) {
  const run = JSON.parse(readFileSync(file))
  console.log([run.heading, ...run.sections.map(sectionText), ...run.sides.map(({ text }) => text)].join('\n'))
  return run
}

/** Gives the exit code. A missed target is a result; a contender that gave wrong answers, or none, is a failure. */
async function main() {
  const options = readOptions()
  if (options.help) return console.log(USAGE)
  const run = options.from ? reprint(options.from) : await measure(options)
  if (!run) return 0
  if (options.json) writeFileSync(options.json, JSON.stringify(run, null, 2))

  const rows = run.sections.flatMap((section) => section.rows)
  const verdicts = rows.flatMap((row) => row.verdicts)
  if (rows.length)
    console.log(`${LEGEND}\n\n${verdicts.filter(({ holds }) => holds).length} of ${verdicts.length} targets hold.`)
  const hasFailed = rows.some(({ cells }) => Object.values(cells).some(({ error }) => error))
  return hasFailed || run.sides.some(({ failed }) => failed) ? 1 : 0
}

process.exitCode = await main().catch((error) => {
  console.error(error.message)
  return 2
})

// Usage: node bench/providers/run.js [--quick] [--json FILE] [mounts|search]
// Measures what mounting costs, and tool search beside MiniSearch.
import { writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { measureMounts } from './mounts.js'
import { measureSearch } from './search.js'

const PARTS = { mounts: measureMounts, search: measureSearch }

const { values: options, positionals } = parseArgs({
  options: { quick: { type: 'boolean' }, json: { type: 'string' } },
  allowPositionals: true,
})

const results = {}
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const { title, rows } = await PARTS[name]({ rounds: options.quick ? 2 : 12 })
  const lines = rows.map(({ what, value, target, holds }) => {
    return `| ${what} | ${value} | ${target ?? ''} | ${target ? (holds ? 'yes' : '**no**') : ''} |`
  })
  console.log([`### ${title}`, '', '| | Measured | Target | Holds |', '|---|---|---|---|', ...lines, ''].join('\n'))
  results[name] = rows
}
if (options.json) writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`)

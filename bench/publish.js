// Writes the results of runs into the README, docs/performance.md and its chart: node bench/publish.js NODE20.json NODE24.json
import { readFileSync, writeFileSync } from 'node:fs'
import { chart } from './report/chart.js'
import { pageTable, readmeTable } from './report/published.js'

const FIGURES = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s

const inProject = (path) => new URL(`../${path}`, import.meta.url)

function fill(path, figures) {
  const text = readFileSync(inProject(path), 'utf8')
  if (!FIGURES.test(text)) throw new Error(`${path} has no <!-- figures --> and <!-- end of figures --> lines.`)
  writeFileSync(inProject(path), text.replace(FIGURES, `\n${figures}\n\n`))
}

const runs = process.argv.slice(2).map((file) => JSON.parse(readFileSync(file)))
if (runs.length === 0) throw new Error('Name the files that "npm run bench -- --published --json FILE" wrote.')
writeFileSync(inProject('docs/performance.svg'), chart(runs[0]))
fill('docs/performance.md', runs.map(pageTable).join('\n\n'))
fill('README.md', readmeTable(runs))

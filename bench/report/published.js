// The figures that the README and docs/performance.md show.
import { cellText, ratioText, shareText, tableText } from './markdown.js'

/** By "section/row", what a reader is told that the row is. */
const ROWS = {
  'headline-modern/modern complete': 'Completion',
  'headline-modern/modern call': 'Call',
  'headline-modern/modern list': 'List',
  'headline-legacy/legacy call': 'Call, legacy',
  'others-legacy/legacy handshake': 'Handshake, legacy',
  'auth/modern call, JWT and middleware': 'Call, one JWT',
  'auth/modern call, 20,000 JWTs': 'Call, 20,000 JWTs',
  'talk-modern/modern call with progress': 'Call with progress',
  'talk-legacy/legacy call with progress': 'Call with progress, legacy',
  'talk-legacy/legacy confirmed call': 'Confirmed call, legacy',
  'stdio-small/modern call': 'Call',
  'stdio-talk/modern confirmed call': 'Confirmed call',
  'stdio-large/legacy call, 5 MiB result': '5 MiB result, legacy',
  'start-up/20 tools': 'Start-up with 20 tools, ms',
  'start-up/2,000 tools, until they are listed': 'Start-up to a list of 2,000 tools, ms',
}
const IN_README = ['headline-modern/modern complete', 'headline-legacy/legacy call', 'stdio-small/modern call']

export const isPublished = (name) => name in ROWS

/** One line for each of the named rows that the run has, and each adapter that Pipit went through. */
function linesOf({ sections }, names) {
  const rows = sections.flatMap(({ name, rows }) => rows.map((row) => ({ ...row, id: `${name}/${row.name}` })))
  return rows
    .filter(({ id }) => names.includes(id))
    .flatMap(({ id, cells, verdicts }) =>
      verdicts.map((verdict) => ({
        ...verdict,
        cells,
        title: verdict.suffix ? '' : ROWS[id],
        adapter: verdict.suffix ? '`fetchHandler`' : 'pipit fetch' in cells ? '`serve`' : '`serveStdio`',
        ours: cellText(cells[`pipit${verdict.suffix}`]),
        best: verdict.suffix ? '' : `${cellText(cells[verdict.peer])} ${verdict.peer}`,
      })),
    )
}

/** The manual's table for one run. */
export function pageTable(run) {
  const lines = linesOf(run, Object.keys(ROWS)).map((line) => [
    ...[line.title, line.adapter, line.ours, line.best],
    ...[ratioText(line.times), shareText(line.ofFloor), line.holds ? 'met' : '**missed**'],
  ])
  const header = ['Per second', 'Adapter', 'Pipit', 'Best peer', '× peer', 'Of floor', 'Target']
  return `${run.heading}\n${tableText([header, ...lines])}`
}

/** The README's table: the rates of the first run, and the ratios of each. */
export function readmeTable(runs) {
  const byRun = runs.map((run) => linesOf(run, IN_README))
  const lines = byRun[0].map((line, index) => [
    ...[line.title, line.adapter, line.ours, line.suffix ? '' : cellText(line.cells.official), line.best],
    ...byRun.map((lines) => ratioText(lines[index]?.times)),
  ])
  const ratios = runs.map(({ node }) => `× peer, Node ${Number.parseInt(node, 10)}`)
  return tableText([['Per second', 'Adapter', 'Pipit', 'Official SDK', 'Best peer', ...ratios], ...lines])
}

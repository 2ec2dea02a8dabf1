import { PEERS } from './targets.js'

/** Under this share of its core, a process was waiting for load, and could have done more. */
const SATURATED = 0.8

export const LEGEND = [
  'A figure is the median round. ± is half the range of its rounds.',
  '† The process had time to spare: the load was the limit, so the figure is a lower bound.',
  'p99 and resident memory are given as Pipit / the best peer. "none": the library cannot do that row.',
].join('\n')

export function figure(value) {
  return Number.isFinite(value) ? value.toLocaleString('en-US', { maximumSignificantDigits: 3 }) : '?'
}

export function cellText(cell) {
  if (!cell) return 'none'
  if (cell.error) return 'failed'
  const spread = cell.high > cell.low ? ` ±${Math.round((50 * (cell.high - cell.low)) / cell.value)}%` : ''
  return figure(cell.value) + (cell.busy < SATURATED ? '†' : '') + spread
}

/** Ratios are rounded down, so that none reaches a target by rounding. */
export const ratioText = (times) => (times > 0 ? figure(Math.floor(times * 100) / 100) : '?')
export const shareText = (share) => `${figure(Math.floor(share * 100))}%`

export function tableText([header, ...lines]) {
  return [header, header.map(() => '---'), ...lines].map((line) => `| ${line.join(' | ')} |`).join('\n')
}

/** One section's results as a Markdown table. Rows that went through `fetchHandler` too get a second line. */
export function sectionText({ title, unit, rows }) {
  const peers = PEERS.filter((peer) => rows.some(({ cells }) => cells[peer]))
  const isLoad = rows.some(({ cells }) => Object.values(cells).some((cell) => cell.p99 !== undefined))
  const hasBaseline = rows.some(({ cells }) => cells.baseline)
  const head = [
    ...[unit, 'floor', 'Pipit', ...peers, '× peer', 'of floor'],
    ...(hasBaseline ? ['baseline', '× baseline'] : []),
    ...(isLoad ? ['p99 ms', 'MiB'] : []),
  ]

  const lines = rows.flatMap(({ name, cells, verdicts }) =>
    verdicts.map(({ suffix, peer, times, ofFloor, ofBaseline, target, holds }) => {
      const ours = cells[`pipit${suffix}`]
      const pair = (key) => `${figure(ours[key])} / ${figure(cells[peer]?.[key])}`
      return [
        suffix ? '… by `fetchHandler`' : name,
        cellText(cells[`floor${suffix}`]),
        `**${cellText(ours)}**`,
        ...peers.map((one) => (suffix ? '' : cellText(cells[one]))),
        ratioText(times),
        shareText(ofFloor),
        ...(hasBaseline ? [cellText(cells[`baseline${suffix}`]), ratioText(ofBaseline)] : []),
        ...(isLoad ? [pair('p99'), pair('rss')] : []),
        target,
        holds ? 'yes' : '**no**',
      ]
    }),
  )
  const table = tableText([[...head, 'target', 'holds'], ...lines])
  const failures = rows.flatMap(({ name, cells }) =>
    Object.entries(cells).flatMap(([who, { error }]) => (error ? `- ${who} failed "${name}": ${error.trim()}` : [])),
  )
  return [`### ${title}`, '', table, ...(failures.length ? ['', ...failures] : []), ''].join('\n')
}

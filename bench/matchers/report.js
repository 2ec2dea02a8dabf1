// Lays the measurements out as Markdown. Each function gives one part's tables.
import { figure, LIST_TITLES, meanOf, percent } from './figures.js'
import { MODES } from './matchers.js'

const SET_TITLES = { heldOut: 'held-out lists', tuning: 'the lists that it was tuned on', checkout: 'the checkout' }

const figures = (...numbers) => numbers.map(figure).join(' / ')
const meanAndP99 = ({ mean, p99 }) => figures(mean, p99)
const titleOf = (list, sizes) => `${sizes[list].toLocaleString('en')} ${LIST_TITLES[list]}`

function table(title, head, rows) {
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`)
  return `${title}\n\n${lines.join('\n')}`
}

/** A row for each list and a column for each matcher. */
function grid(title, byList, sizes, cell, names = Object.keys(Object.values(byList)[0])) {
  const rows = Object.entries(byList).map(([list, row]) => [
    titleOf(list, sizes),
    ...names.map((name) => cell(row[name])),
  ])
  return table(title, ['List', ...names], rows)
}

function quality(bySet) {
  return Object.entries(bySet).map(([set, { sizes, rows }]) => {
    const names = Object.keys(rows[0].shares)
    const lists = Object.entries(sizes).map(([kind, size]) => `${size.toLocaleString('en')} ${kind}`)
    const means = names.map((name) => percent(meanOf(rows.map(({ shares }) => shares[name]))))
    return table(
      `Percent of queries with the value meant among the first five, on ${SET_TITLES[set]}: ${lists.join(', ')}.`,
      ['Typed', 'Queries', ...names],
      [
        ...rows.map(({ way, count, shares }) => [way, count, ...names.map((name) => percent(shares[name]))]),
        ['**Mean**', '', ...means],
      ],
    )
  })
}

const TABLES = {
  quality,
  ways: (byList, sizes) => [
    grid(
      'Milliseconds per keystroke (mean / slowest) / MiB held, over every way of typing, finished and cut short.',
      byList,
      sizes,
      ({ mean, max, mebibytes }) => figures(mean, max, mebibytes),
    ),
  ],
  keystroke: (byList, sizes) => [
    grid(
      'Milliseconds per keystroke (mean / p99): the first 0 to 8 letters of random values.',
      byList,
      sizes,
      meanAndP99,
    ),
    grid(
      'Milliseconds to build the index / MiB that it holds, beyond the list itself.',
      byList,
      sizes,
      ({ buildMs, mebibytes }) => figures(buildMs, mebibytes),
      [...MODES, 'fuzzysort'],
    ),
  ],
  narrowed: (citiesByCountry, sizes) => [
    grid(
      'Milliseconds per keystroke (mean / p99) with a `when` on every city and its country filled in.',
      { citiesByCountry },
      sizes,
      meanAndP99,
    ),
  ],
  changes: (byMode) => [
    table(
      'Milliseconds (mean / p99) on a million packages, with an `add` and a `delete` before each keystroke.',
      ['Mode', 'Rebuild', '`add`', '`delete`', 'Keystroke', 'Keystroke with no changes'],
      Object.entries(byMode).map(([mode, { buildMs, add, remove, streaming, still }]) => [
        mode,
        figure(buildMs),
        ...[add, remove, streaming, still].map(meanAndP99),
      ]),
    ),
  ],
  tree: ({ firstMs, mean, max, share }, sizes) => [
    `Quick-open in ${titleOf('tree', sizes)}: ${figure(firstMs)} ms for the first keystroke, then ${figure(mean)} ms on average ` +
      `and ${figure(max)} at most. The file meant is in the first five ${percent(share)}% of the time.`,
  ],
  targets: (targets) => [
    table(
      'Targets. Speed, build time and memory are judged on a million values.',
      ['Target', 'Measured', 'Holds'],
      targets.map(({ target, measured, holds }) => [target, measured, holds ? 'yes' : '**no**']),
    ),
  ],
}

export function report(results) {
  const tables = Object.entries(TABLES).flatMap(([part, lay]) =>
    results[part] ? lay(results[part], results.sizes) : [],
  )
  return [`## Matchers\n\n${results.machine}; seed ${results.seed}.`, ...tables].join('\n\n')
}

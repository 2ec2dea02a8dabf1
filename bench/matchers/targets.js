// Judges the measurements. Each function gives one part's targets, as rows of target, measured and holds.
import { figure, LIST_TITLES, meanOf, percent } from './figures.js'
import { MODES } from './matchers.js'

const SPEED_UPS = [
  ['prefix', 50, ['filter', 'fuzzysort', 'uFuzzy']],
  ['word', 50, ['filter', 'fuzzysort', 'uFuzzy']],
  ['anywhere', 10, ['fuzzysort', 'uFuzzy']],
]

const atMost = (target, ours, limit, unit) => [
  target,
  `${figure(ours)} against ${figure(limit)} ${unit}`,
  ours <= limit,
]

function speedUp(target, factor, ours, peers) {
  const [[name, time]] = peers.toSorted(([, one], [, other]) => one - other)
  return [`${target}: ${factor}× the fastest peer`, `${figure(time / ours)}× ${name}`, time / ours >= factor]
}

function quality({ heldOut }) {
  const shares = heldOut.rows.map((row) => row.shares.fuzzy)
  const [mean, worst] = [meanOf(shares), Math.min(...shares)]
  return [
    ['In the first five, held out: 97% on average', `${percent(mean)}%`, mean >= 0.97],
    ['In the first five, held out: 93% for every way', `${percent(worst)}%`, worst >= 0.93],
  ]
}

function ways(byList) {
  return Object.entries(byList).flatMap(([list, { fuzzy, ...peers }]) => {
    const title = `\`fuzzy\` on ${LIST_TITLES[list]}`
    const means = Object.entries(peers).map(([name, { mean }]) => [name, mean])
    return [
      speedUp(`${title}, mean`, 10, fuzzy.mean, means),
      atMost(`${title}, slowest: under that peer's mean`, fuzzy.max, Math.min(...means.map(([, mean]) => mean)), 'ms'),
      atMost(`${title}, memory: half of fuzzysort's`, fuzzy.mebibytes, peers.fuzzysort.mebibytes / 2, 'MiB'),
    ]
  })
}

function keystroke({ million, hundredThousand }) {
  const speedUps = SPEED_UPS.flatMap(([mode, factor, peers]) =>
    ['mean', 'p99'].map((statistic) => {
      const times = peers.map((name) => [name, million[name][statistic]])
      return speedUp(`\`${mode}\`, ${statistic}`, factor, million[mode][statistic], times)
    }),
  )
  const costs = [
    ['buildMs', 'build time', 'ms'],
    ['mebibytes', 'memory', 'MiB'],
  ].flatMap(([key, name, unit]) => {
    const growth = Math.max(...MODES.map((mode) => million[mode][key] / hundredThousand[mode][key]))
    return [
      atMost(`Default ${name}: at most fuzzysort's`, million.prefix[key], million.fuzzysort[key], unit),
      [`Ten times the values: at most 15× the ${name}`, `${figure(growth)}× in the worst mode`, growth <= 15],
    ]
  })
  return [...speedUps, ...costs]
}

function changes(byMode) {
  return Object.entries(byMode).flatMap(([mode, { buildMs, add, remove, still, streaming }]) => [
    atMost(`\`${mode}\`, one change: a thousandth of a rebuild`, Math.max(add.mean, remove.mean), buildMs / 1000, 'ms'),
    atMost(`\`${mode}\`, a keystroke among changes: 1.25× one without`, streaming.mean, still.mean * 1.25, 'ms'),
  ])
}

const JUDGES = {
  quality,
  ways,
  keystroke,
  changes,
  refresh: (byMode) => [
    atMost(
      'Longest wait while the million is refreshed',
      Math.max(...Object.values(byMode).map(({ max }) => max)),
      50,
      'ms',
    ),
  ],
  tree: ({ reads }) => [['Keystrokes in a tree read no folder', `${reads} read`, reads === 0]],
  small: ({ list, filter }) => [
    atMost('A request to a four-value list: within 2% of a `filter`', list, filter * 1.02, 'µs'),
  ],
}

/** The targets of the parts that were measured, each as `{ target, measured, holds }`. */
export function targetsOf(results) {
  return Object.entries(JUDGES)
    .flatMap(([part, judge]) => (results[part] ? judge(results[part]) : []))
    .map(([target, measured, holds]) => ({ target, measured, holds }))
}

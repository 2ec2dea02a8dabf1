// Judges the measurements against the targets, and lays both out as Markdown.
import { MODES } from './matchers.js'

const TITLES = { cities: 'cities', hundredThousand: 'packages', million: 'packages' }
const SPEED_UPS = [
  ['prefix', 50, ['filter', 'fuzzysort', 'uFuzzy']],
  ['word', 50, ['filter', 'fuzzysort', 'uFuzzy']],
  ['anywhere', 10, ['fuzzysort', 'uFuzzy']],
  ['fuzzy', 2, ['fuzzysort', 'uFuzzy']],
]

const figure = (number) => Number(number.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 3 })
const pair = (a, b) => `${figure(a)} / ${figure(b)}`
const meanAndP99 = ({ mean, p99 }) => pair(mean, p99)

/** Each target as `{ target, measured, holds }`. */
export function targetsOf({ keystroke: { million, hundredThousand }, recall, refresh, small }) {
  const speedUps = SPEED_UPS.flatMap(([mode, factor, peers]) =>
    ['mean', 'p99'].map((statistic) => {
      const time = (name) => million[name].fromStart[statistic]
      const [fastest] = peers.toSorted((a, b) => time(a) - time(b))
      const ratio = time(fastest) / time(mode)
      return [`\`${mode}\`, ${statistic}: ${factor}× the fastest peer`, `${figure(ratio)}× ${fastest}`, ratio >= factor]
    }),
  )
  const costs = [
    ['buildMs', 'build time', 'ms'],
    ['mebibytes', 'memory', 'MiB'],
  ].flatMap(([key, name, unit]) => {
    const [ours, theirs] = [million.prefix[key], million.fuzzysort[key]]
    const growth = Math.max(...MODES.map((mode) => million[mode][key] / hundredThousand[mode][key]))
    return [
      [`Default ${name}: at most fuzzysort's`, `${figure(ours)} against ${figure(theirs)} ${unit}`, ours <= theirs],
      [`Ten times the values: at most 15× the ${name}`, `${figure(growth)}× in the worst mode`, growth <= 15],
    ]
  })
  const wait = Math.max(...Object.values(refresh).map(({ max }) => max))
  return [
    ...speedUps,
    [
      'A mistyped city is in the top 10: 95%',
      `${figure(recall.share * 100)}% of ${recall.count}`,
      recall.share >= 0.95,
    ],
    ...costs,
    ['Longest wait while the million is refreshed: 50 ms', `${figure(wait)} ms`, wait <= 50],
    [
      'A request to a four-value list: within 2% of a `filter`',
      `${figure(small.list)} against ${figure(small.filter)} µs`,
      small.list <= small.filter * 1.02,
    ],
  ].map(([target, measured, holds]) => ({ target, measured, holds }))
}

function table(title, head, rows) {
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`)
  return `${title}\n\n${lines.join('\n')}`
}

export function report({ machine, seed, sizes, keystroke, narrowed, targets }) {
  const title = (list) => `${sizes[list].toLocaleString('en')} ${TITLES[list]}`
  const rows = (names, cell) =>
    Object.entries(keystroke).map(([list, results]) => [title(list), ...names.map((name) => cell(results[name]))])
  const all = Object.keys(keystroke.million)
  const indexed = [...MODES, 'fuzzysort']
  return [
    `## Matchers\n\n${machine}; seed ${seed}.`,
    table(
      `Milliseconds per keystroke (mean / p99), over ${keystroke.million.prefix.fromStart.count} keystrokes: the first 0 to 8 letters of random values.`,
      ['List', ...all],
      rows(all, ({ fromStart }) => meanAndP99(fromStart)),
    ),
    table(
      'The same, typing up to 20 letters from any word of a value, half of the time with a typo.',
      ['List', ...MODES],
      rows(MODES, ({ fromWord }) => meanAndP99(fromWord)),
    ),
    table(
      'The same, typing from the start, with a `when` on every city and its country filled in.',
      ['List', ...MODES],
      [[`${sizes.citiesByCountry.toLocaleString('en')} cities`, ...MODES.map((mode) => meanAndP99(narrowed[mode]))]],
    ),
    table(
      'Milliseconds to build the index / MiB that it holds, beyond the list itself.',
      ['List', ...indexed],
      rows(indexed, ({ buildMs, mebibytes }) => pair(buildMs, mebibytes)),
    ),
    table(
      'Targets. Speed, build time and memory are judged on the million.',
      ['Target', 'Measured', 'Holds'],
      targets.map(({ target, measured, holds }) => [target, measured, holds ? 'yes' : '**no**']),
    ),
  ].join('\n\n')
}

// Each matcher takes a list and returns a function from typed text to its best 100 values.
import { spawnSync } from 'node:child_process'
import UFuzzy from '@leeoniya/ufuzzy'
import fuzzysort from 'fuzzysort'
import MiniSearch from 'minisearch'
import { choices } from '../../dist/index.js'

export const MODES = ['prefix', 'word', 'anywhere', 'fuzzy']

function withFuzzysort(list, options) {
  const snapshot = fuzzysort.snapshot(list)
  // A snapshot is built in the background, and the first search finishes it.
  fuzzysort.go('', snapshot, { limit: 1 })
  return (typed) => fuzzysort.go(typed, snapshot, { limit: 100, ...options }).map(({ target }) => target)
}

function withUFuzzy(list, options, ...searchOptions) {
  const matcher = new UFuzzy(options)
  return (typed) => {
    const [matches, info, order] = matcher.search(list, typed, ...searchOptions)
    if (!matches) return list.slice(0, 100)
    return order ? order.slice(0, 100).map((at) => list[info.idx[at]]) : matches.slice(0, 100).map((at) => list[at])
  }
}

/** For timing. The peers have their defaults, which are their fastest: uFuzzy then ranks at most 1,000 matches. */
export const MATCHERS = {
  ...Object.fromEntries(MODES.map((match) => [match, (list) => choices(list, { match })])),
  filter: (list) => (typed) => list.filter((value) => value.startsWith(typed)).slice(0, 100),
  fuzzysort: withFuzzysort,
  uFuzzy: withUFuzzy,
}

/** For quality. The peers have the options with which they find the most. */
export const RANKERS = {
  fuzzy(list) {
    const source = choices(list, { match: 'fuzzy' })
    return (typed) => source(typed).values
  },

  fzf(list) {
    const input = list.join('\n')
    const options = { input, encoding: 'utf8', maxBuffer: 2 ** 30, env: { PATH: process.env.PATH } }
    return (typed) => spawnSync('fzf', ['-i', `--filter=${typed}`], options).stdout.split('\n', 100)
  },

  fuzzysort: (list) => withFuzzysort(list, { threshold: 0 }),

  uFuzzy(list) {
    const latinized = UFuzzy.latinize(list)
    const originals = new Map(latinized.map((value, index) => [value, list[index]]))
    const search = withUFuzzy(latinized, { intraMode: 1 }, 4, Number.POSITIVE_INFINITY)
    return (typed) => search(UFuzzy.latinize(typed)).map((value) => originals.get(value))
  },

  MiniSearch(list) {
    const tokenize = (text) => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u)
    const index = new MiniSearch({ fields: ['value'], tokenize, searchOptions: { prefix: true, fuzzy: 0.25 } })
    index.addAll(list.map((value, id) => ({ id, value })))
    return (typed) =>
      index
        .search(typed)
        .slice(0, 100)
        .map(({ id }) => list[id])
  },
}

// Each matcher takes a list and returns a function from typed text to its best 100 values.
import UFuzzy from '@leeoniya/ufuzzy'
import fuzzysort from 'fuzzysort'
import { choices } from '../../dist/index.js'

export const MODES = ['prefix', 'word', 'anywhere', 'fuzzy']

export const MATCHERS = {
  ...Object.fromEntries(MODES.map((match) => [match, (list) => choices(list, { match })])),

  filter: (list) => (typed) => list.filter((value) => value.startsWith(typed)).slice(0, 100),

  fuzzysort(list) {
    const snapshot = fuzzysort.snapshot(list)
    // A snapshot is built in the background, and the first search finishes it.
    fuzzysort.go('', snapshot, { limit: 1 })
    return (typed) => fuzzysort.go(typed, snapshot, { limit: 100 }).map(({ target }) => target)
  },

  // By default it leaves more than 1,000 matches unranked.
  uFuzzy(list) {
    const matcher = new UFuzzy()
    return (typed) => {
      const [matches, info, order] = matcher.search(list, typed)
      if (!matches) return list.slice(0, 100)
      return order ? order.slice(0, 100).map((at) => list[info.idx[at]]) : matches.slice(0, 100).map((at) => list[at])
    }
  },
}

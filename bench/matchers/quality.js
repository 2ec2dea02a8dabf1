// How often each matcher has the value meant among its first five.
import { spawnSync } from 'node:child_process'
import { misspellings, qualityLists } from './lists.js'
import { RANKERS } from './matchers.js'
import { randomFrom } from './typing.js'
import { queriesFor, waysOfTyping } from './ways.js'

/** By set: `{ sizes, rows }`, with a row `{ way, count, shares }` for each way of typing. */
export function measureQuality({ count, seed, checkout }) {
  const hasFzf = !spawnSync('fzf', ['--version']).error
  if (!hasFzf) console.error('fzf is not installed, so it is left out.')
  const ways = waysOfTyping(misspellings())

  function measureList(kind, list, names) {
    const searches = names.map((name) => [name, RANKERS[name](list)])
    return ways
      .filter((way) => way.kind === kind)
      .map((way) => {
        // Real misspellings vary the most, so their share needs more queries to settle.
        const queries = queriesFor(way, list, kind === 'words' ? 4 * count : count, randomFrom(seed))
        const shareOf = (search) =>
          queries.filter(({ typed, meant }) => search(typed).slice(0, 5).includes(meant)).length / queries.length
        const shares = Object.fromEntries(searches.map(([name, search]) => [name, shareOf(search)]))
        return { way: way.name, count: queries.length, shares }
      })
  }

  const sets = Object.entries(qualityLists(checkout)).map(([set, lists]) => {
    // The peers are compared only on lists that we have not tuned to.
    const names = set === 'tuning' ? ['fuzzy'] : Object.keys(RANKERS).filter((name) => hasFzf || name !== 'fzf')
    const sizes = Object.fromEntries(Object.entries(lists).map(([kind, list]) => [kind, list.length]))
    return [set, { sizes, rows: Object.entries(lists).flatMap(([kind, list]) => measureList(kind, list, names)) }]
  })
  return Object.fromEntries(sets)
}

import { fold } from '../../src/completion/fold.ts'

const WORST_RANK = { prefix: 1, word: 2, anywhere: 3, fuzzy: 4 }

/** What `choices` must answer, worked out the slow and obvious way. */
export function reference(list, match) {
  const entries = list
    .map((entry) => (typeof entry === 'string' ? { value: entry } : entry))
    .map(({ value, aliases = [], when = {} }) => ({ value, when, keys: [value, ...aliases].map(fold) }))

  return (typed, filled = {}) => {
    const needle = fold(typed)
    const passes = ([name, value]) => ['', fold(value)].includes(fold(filled[name] ?? ''))
    const ranked = entries
      .filter(({ when }) => Object.entries(when).every(passes))
      .map(({ value, keys }) => ({ value, rank: Math.min(...keys.map((key) => rankOf(key, needle, match))) }))
      .filter(({ rank }) => rank <= WORST_RANK[match])
      .sort((a, b) => a.rank - b.rank)
    const values = [...new Set(ranked.map(({ value }) => value))]
    return { values: values.slice(0, 100), total: values.length, hasMore: values.length > 100 }
  }
}

function rankOf(key, needle, match) {
  if (key === needle) return 0
  if (key.startsWith(needle)) return 1
  for (let at = key.indexOf(needle); at >= 0; at = key.indexOf(needle, at + 1)) {
    if (!/[\p{L}\p{N}\p{M}]$/u.test(key.slice(0, at))) return 2
  }
  if (key.includes(needle)) return 3
  return match === 'fuzzy' && [...needle].length >= 4 && typos([...key], [...needle]) <= 1 ? 4 : 5
}

/** The fewest edits, a swap of neighbours being one, that turn `needle` into some part of `key`. */
function typos(key, needle) {
  const rows = [new Array(key.length + 1).fill(0)]
  for (let i = 1; i <= needle.length; i++) {
    const row = [i]
    for (let j = 1; j <= key.length; j++) {
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + (needle[i - 1] === key[j - 1] ? 0 : 1))
      if (i > 1 && j > 1 && needle[i - 1] === key[j - 2] && needle[i - 2] === key[j - 1]) {
        row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1)
      }
    }
    rows.push(row)
  }
  return Math.min(...rows.at(-1))
}

// The rules of the manual's "Match modes and ranking", worked out the slow and obvious way.
import { expect } from 'vitest'
import { fold } from '../../src/completion/fold.ts'

const SEPARATOR = '[^\\p{L}\\p{N}\\p{M}\\u{10000}-\\u{10ffff}]'
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
const valueIn = (suggestion) => suggestion.value ?? suggestion

/** Gives a function that checks a source's answer against the rules. */
export function referenceFor(list, match) {
  const entries = list.map((entry) => (typeof entry === 'string' ? { value: entry } : entry))
  const keysOf = (names, { value, when = {} }) => names.map((name) => ({ value, when, ...keyFor(name) }))
  const keys = [
    ...entries.flatMap((entry) => keysOf([entry.title || entry.value, ...(entry.aliases ?? [])], entry)),
    ...entries.flatMap((entry) => keysOf(entry.title ? [entry.value] : [], entry)),
  ]

  return (answer, typed, filled = {}) => {
    const passes = ([name, value]) => ['', fold(value)].includes(fold(filled[name] ?? ''))
    const offered = keys.filter(({ when }) => Object.entries(when).every(passes))
    const needle = fold(typed)
    const found = new Set()
    const take = (matches) => {
      const values = new Set(offered.filter((key) => !found.has(key.value) && matches(key)).map(({ value }) => value))
      for (const value of values) found.add(value)
      return [...values]
    }

    const ranks = literalRanks(needle, match).map(take)
    const literal = ranks.flat()
    const stages = match === 'fuzzy' ? looseStages(needle) : []
    const [words = [], abbreviated = [], near = [], twoTypos = []] = stages.map((matches) =>
      found.size < 100 ? take(matches) : [],
    )
    const starts = [...words, ...abbreviated]

    // Literal ranks have one right order. Loose matches follow in any, except that two typos come last, and that
    // starts of words may come ahead of the last literal rank.
    const firsts = new Set(ranks.slice(0, -1).flat())
    const shown = answer.values.map(valueIn)
    const isAhead = (value, at) => at >= firsts.size && starts.includes(value)
    const others = shown.filter((value, at) => !isAhead(value, at))
    const values = others.toSpliced(literal.length, 0, ...shown.filter(isAhead))
    const context = JSON.stringify({ typed, filled })
    const closer = new Set([...starts, ...near])
    const rest = values.filter((value) => !literal.includes(value))
    expect(others.slice(0, literal.length), context).toEqual(literal.slice(0, others.length))
    expect(
      rest.slice(0, closer.size).filter((value) => !closer.has(value)),
      context,
    ).toEqual([])
    expect(
      rest.slice(closer.size).filter((value) => !twoTypos.includes(value)),
      context,
    ).toEqual([])
    expect(new Set(values).size, context).toBe(Math.min(100, found.size))
    expect([answer.total, answer.hasMore], context).toEqual([found.size, found.size > 100])
  }
}

function keyFor(name) {
  const text = fold(name)
  const starts = [...text.matchAll(/(?<![\p{L}\p{N}\p{M}])[^ ]/gu)].map(({ index }) => index)
  const humps = name.matchAll(/(?<=[\p{Ll}\p{N}]\p{M}*)\p{Lu}|(?<=\p{Lu}\p{M}*)\p{Lu}(?=\p{M}*\p{Ll})(?!s(?!\p{Ll}))/gu)
  for (const { index } of humps) starts.push(fold(name.slice(0, index)).length)
  return { text, starts, fileName: /[/\\]([^/\\]+[/\\]?|[/\\])$/.exec(text)?.[1] }
}

function literalRanks(needle, match) {
  const ranks = [({ text }) => text === needle, ({ text }) => text.startsWith(needle)]
  if (match === 'prefix' || needle === '') return ranks
  const source = escaped(needle).replace(new RegExp(` (?!${SEPARATOR})`, 'gu'), () => `${SEPARATOR}+`)
  const [whole, stem, start, anywhere] = [`^${source}$`, `^${source}\\.`, `^${source}`, source].map(
    (pattern) => new RegExp(pattern, 'u'),
  )
  ranks.push(...[whole, start].map((pattern) => (key) => pattern.test(key.text)))
  if (match === 'fuzzy') ranks.push(...[whole, stem, start].map((pattern) => (key) => pattern.test(key.fileName ?? '')))
  const atWords = match === 'fuzzy' && /[ /]/.test(needle) ? [whole, stem, start] : [start]
  ranks.push(...atWords.map((pattern) => (key) => key.starts.some((at) => pattern.test(key.text.slice(at)))))
  if (match !== 'word') ranks.push(({ text }) => anywhere.test(text))
  return ranks
}

function looseStages(needle) {
  const parts = needle.split(new RegExp(SEPARATOR, 'u')).map((word) => word.match(/.{1,30}/gu) ?? [])
  const words = parts.flat()
  const allFit = (key, gaps) => parts.every((cut) => cut.every((word, at) => abbreviates(key, [...word], gaps, at > 0)))
  if (words.length === 0 || needle.length > 200) return []
  const typos = (key, some) => some.reduce((sum, word) => sum + fewestTypos([...key.text], [...word]), 0)
  const letters = [...words.join('').replace(/\d/g, '')].length
  const mostIn = (word) => (/\d/.test(word) ? 0 : [...word].length / 2)
  return [
    (key) => words.length > 1 && allFit(key, 'none'),
    (key) => allFit(key, 'before words'),
    (key) => allFit(key, 'anywhere') || ([...words.join(' ')].length >= 4 && typos(key, words) <= 1),
    (key) => letters >= 8 && typos(key, words) <= 2 && words.every((word) => typos(key, [word]) <= mostIn(word)),
  ]
}

function abbreviates({ text, starts }, letters, gaps, mayBeginInside) {
  const positions = [...Array(text.length).keys()]
  let ends = (mayBeginInside ? positions : starts)
    .filter((at) => text.startsWith(letters[0], at))
    .map((at) => at + letters[0].length)
  for (let index = 1; index < letters.length && ends.length > 0; index++) {
    const inNumber = /\d\d/.test(letters[index - 1] + letters[index])
    const mayFollowGap = (at) =>
      at > Math.min(...ends) && gaps !== 'none' && ((gaps === 'anywhere' && !inNumber) || starts.includes(at))
    ends = positions
      .filter((at) => text.startsWith(letters[index], at) && (ends.includes(at) || mayFollowGap(at)))
      .map((at) => at + letters[index].length)
  }
  return ends.length > 0
}

/** The fewest edits, a swap of neighbours being one, that turn `word` into some part of `key`. */
function fewestTypos(key, word) {
  const rows = [new Array(key.length + 1).fill(0)]
  for (let i = 1; i <= word.length; i++) {
    const row = [i]
    for (let j = 1; j <= key.length; j++) {
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + (word[i - 1] === key[j - 1] ? 0 : 1))
      if (i > 1 && j > 1 && word[i - 1] === key[j - 2] && word[i - 2] === key[j - 1]) {
        row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1)
      }
    }
    rows.push(row)
  }
  return Math.min(...rows.at(-1))
}

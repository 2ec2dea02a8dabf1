// The ways in which people type the value that they mean. Each gives the parts of a value that someone would type, or
// nothing if it does not suit the value, and may then put a slip into them.
import { mistype } from './typing.js'

const lower = (text) => text.toLowerCase()
const wordsOf = (text) => text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|[\p{L}\p{N}]+/gu)?.map(lower) ?? []
const withoutVowels = (word) => word[0] + word.slice(1).replace(/[aeiou]/g, '')
const letterCount = (text) => text.match(/\p{L}/gu)?.length ?? 0

/** For a value with at least so many words. */
const fromWords = (least, make) => (value) => {
  const words = wordsOf(value)
  return words.length >= least ? make(words) : undefined
}

/** For a path with a folder: its first step, its file's folder, its file's name, and that without the extension. */
const fromPath = (make) => (value) => {
  const steps = lower(value).split('/')
  const [top, folder, name] = [steps[0], steps.at(-2), steps.at(-1)]
  const [stem] = name.split('.')
  return folder && stem ? make({ top: top.replace('@', ''), folder, name, stem }) : undefined
}

/** The longest words, which are the ones that people remember, in their own order. */
function keywords(words, count) {
  const longest = [...new Set(words)].sort((one, other) => other.length - one.length).slice(0, count)
  return [...new Set(words)].filter((word) => longest.includes(word))
}

const whole = (letters) => (value) => (letterCount(value) >= letters ? lower(value) : undefined)
const unfinished = (value) =>
  value.length >= 7
    ? lower(value)
        .slice(0, Math.ceil(value.length * 0.75))
        .trim()
    : undefined

function swap(text, random) {
  const at = 1 + random(text.length - 2)
  return text.slice(0, at) + text[at + 1] + text[at] + text.slice(at + 2)
}

const way = (kind, name, parts, slip = (text) => text) => ({ kind, name, parts, slip })

/** `misspellings` gives the real ones by word. */
export function waysOfTyping(misspellings) {
  const misspell = (word, random) => misspellings.get(word)[random(misspellings.get(word).length)]
  return [
    way(
      'paths',
      "A file's name, then its folder",
      fromPath(({ name, folder }) => `${name} ${folder}`),
    ),
    way(
      'paths',
      'Its top folder, then its name',
      fromPath(({ top, stem }) => `${top} ${stem}`),
    ),
    way(
      'paths',
      'The starts of its folder and name',
      fromPath(({ folder, stem }) => `${folder.slice(0, 4)}/${stem.slice(0, 6)}`),
    ),
    way(
      'paths',
      'Folder and name as one, without vowels',
      fromPath(({ folder, stem }) => wordsOf(folder).join('') + withoutVowels(wordsOf(stem).join('') || stem)),
    ),
    way(
      'identifiers',
      "An identifier's words, apart",
      fromWords(2, (words) => words.join(' ')),
    ),
    way(
      'identifiers',
      'Its words, reversed',
      fromWords(2, (words) => words.toReversed().join(' ')),
    ),
    way(
      'identifiers',
      'The starts of its words',
      fromWords(2, (words) => words.map((word) => word.slice(0, 3)).join('')),
    ),
    way(
      'identifiers',
      'Its initials',
      fromWords(4, (words) => words.map(([initial]) => initial).join('')),
    ),
    way(
      'identifiers',
      'Without vowels',
      fromWords(2, (words) => withoutVowels(words.join(''))),
    ),
    way('cities', 'An unfinished city', unfinished),
    way('cities', 'Unfinished, with two letters swapped', unfinished, swap),
    way(
      'cities',
      'Its last word, then its first',
      fromWords(2, (words) => `${words.at(-1)} ${words[0]}`),
    ),
    way('cities', 'With two typos', whole(10), (text, random) => mistype(mistype(text, random), random)),
    way(
      'commits',
      "Three words of a commit's subject",
      fromWords(4, (words) => keywords(words, 3).join(' ')),
    ),
    way(
      'commits',
      'Two of them, reversed, with a typo',
      fromWords(4, (words) => keywords(words, 2).reverse().join(' ')),
      mistype,
    ),
    way(
      'people',
      "A person's last name first",
      fromWords(2, (words) => `${words.at(-1)} ${words[0]}`),
    ),
    way(
      'people',
      'An initial and the last name',
      fromWords(2, (words) => `${words[0][0]} ${words.at(-1)}`),
    ),
    way('people', 'The name with a typo', whole(6), mistype),
    way('words', 'A real misspelling', (word) => (misspellings.has(word) ? word : undefined), misspell),
  ]
}

/**
 * Up to `count` queries, each `{ typed, meant }`. Parts that more than five values share are left out, since no
 * matcher could put them all in the first five.
 */
export function queriesFor({ parts, slip }, list, count, random) {
  const byParts = new Map()
  for (const value of list) {
    const text = parts(value)
    if (text) (byParts.get(text) ?? byParts.set(text, []).get(text)).push(value)
  }
  const fair = [...byParts].flatMap(([text, values]) =>
    values.length > 5 ? [] : values.map((meant) => ({ text, meant })),
  )
  return Array.from({ length: Math.min(count, fair.length) }, () => {
    const [{ text, meant }] = fair.splice(random(fair.length), 1)
    return { typed: slip(text, random), meant }
  })
}

/** For timing on any list: each way that suits some of its values, finished and cut short, `count` times. */
export function queriesToTime(ways, list, count, random) {
  return ways.flatMap(({ parts, slip }) => {
    const texts = Array.from({ length: 100 * count }, () => parts(list[random(list.length)])).filter(Boolean)
    const finished = texts.slice(0, count).map((text) => slip(text, random))
    return finished.flatMap((typed) => [typed, typed.slice(0, 1 + random(typed.length))])
  })
}

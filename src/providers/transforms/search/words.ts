// Turns a tool's text and a query into the words that are compared.
import commonWords from 'stopwords-en' with { type: 'json' }
import { fold } from '../../../index.ts'

/** Where one word of an identifier ends: `getUser`, `HTTPServer`. The plural of an acronym, `URLs`, is one word. */
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}{2})/gu
/** The scripts that are written with no spaces between words. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hira}\\p{sc=Kana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}'
const WORD = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]){1,64}`, 'gu')
const HAN = /\p{sc=Han}/u

/** English words that hold a sentence together and say nothing of its subject. */
const FUNCTION_WORDS = new Set(
  `a about after all also am an and any are as at be because been before being between both but by can could d did do
  does down during each for from had has have he her here him his how i if in into is it its just ll m may me might more
  most much must my no nor not of off on only or other our out over please re s shall she should so some such t than
  that the their them then there these they this those through to too under up us ve very was we were what when where
  which while who whom whose why will with would you your`.split(/\s+/),
)

/** Words that any English text has, such as `need` and `new`. A catalog is too small to show that they are common. */
const COMMON_WORDS = new Set(commonWords)

/** The folded words of a text, with identifiers taken apart. */
export function wordsOf(text: string): string[] {
  const words: string[] = []
  for (const [word, unspaced] of fold(text.replace(HUMP, ' ')).matchAll(WORD)) {
    if (unspaced) addPairs(words, [...unspaced])
    else words.push(word)
  }
  return words
}

/** With no spaces to go by, every two neighbouring characters count as a word. So does each Chinese character. */
function addPairs(words: string[], characters: string[]): void {
  for (const [at, character] of characters.entries()) {
    if (characters.length === 1 || HAN.test(character)) words.push(character)
    if (at > 0) words.push(characters[at - 1] + character)
  }
}

/** How much a word of a query says of what is wanted, from 0 to 1. */
export function importanceOf(word: string): number {
  if (isFunctionWord(word)) return 0.2
  return COMMON_WORDS.has(word) ? 0.5 : 1
}

export function isFunctionWord(word: string): boolean {
  return FUNCTION_WORDS.has(word)
}

const NOT_PLAIN = /[^ -~]|^ | $| {2}/
const BEYOND_CYRILLIC = /[^\0-\u052f]/

/** Keys that stand for something else than what Unicode decomposes them to, which is a space and a mark. */
const beforeDecomposing = replacer("\u00b4' \u1ffd' \u309b\u3099 \u309c\u309a")

const LATIN_ACCENTS = '\u0300-\u0337\u0339-\u036f'
const HEBREW_POINTS = '\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7'
const ARABIC_MARKS = '\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed'
const NUKTAS = '\u093c\u09bc\u0a3c\u0abc\u0b3c\u0cbc'
// й, ў, ї, ѓ and ќ have keys of their own; ё and stress marks are what people leave out.
const CYRILLIC_LETTER = /(?<=[иу])\u0306|(?<=і)\u0308|(?<=[гк])\u0301/
const LEFT_OUT = new RegExp(
  `(?!${CYRILLIC_LETTER.source})[${LATIN_ACCENTS}${HEBREW_POINTS}${ARABIC_MARKS}${NUKTAS}\\p{DI}]`,
  'gu',
)

/** What Unicode does not decompose, and what people type for it. */
const toPlainLetters = replacer(
  'æae œoe þth ðd đd ħh łl øo ŧt ŋn ǝe əe ɛe ɔo ɓb ɗd ƙk ςσ ґг',
  `ʹ' ʻ' ʼ' ʽ' ʾ' ʿ' ‘' ’' ‛' ′' “" ”" „" «" »" 「" 」" ‐- ‒- –- —- −- 。. 、,`,
  // Arabic script: the forms of heh, yeh, kaf, alef and noon that differ by keyboard or by habit, and punctuation.
  '\u0629\u0647 \u06c1\u0647 \u06c3\u0647 \u06be\u0647 \u06d5\u0647 \u0649\u064a \u06cc\u064a \u06d2\u064a',
  '\u06a9\u0643 \u06aa\u0643 \u0671\u0627 \u06ba\u0646 \u060c, \u061b; \u061f? \u066a% \u066b. \u066c, \u06d4.',
  // Hebrew: final letters, since an unfinished word may end in either form; Yiddish ligatures; and punctuation.
  '\u05da\u05db \u05dd\u05de \u05df\u05e0 \u05e3\u05e4 \u05e5\u05e6',
  `\u05f0\u05d5\u05d5 \u05f1\u05d5\u05d9 \u05f2\u05d9\u05d9 \u05f3' \u05f4" \u05be-`,
  // Indic scripts: the two nasal marks, and consonants that are typed as a letter and a virama.
  '\u0901\u0902 ৎত্ ൺണ് ൻന് ർര് ൽല് ൾള് ൿക്',
)

/** Scripts whose letters are typed in parts, so that a part must be a prefix of the whole: Indic, kana and Hangul. */
const TYPED_IN_PARTS = /[\u0900-\u0dff\u3041-\u30fe\u1100-\u11ff\uac00-\ud7a3]+/g
const KATAKANA = /[ァ-ヶヽ]/g
const KATAKANA_TO_HIRAGANA = -0x60

const toKeystrokes = replacer(
  // A phone's keypad types the large kana first, and then makes it small.
  'ぁあ ぃい ぅう ぇえ ぉお っつ ゃや ゅゆ ょよ ゎわ ゕか ゖけ',
  // The keys behind each final consonant and compound vowel. A syllable being typed borrows the next one's first key.
  'ᆨᄀ ᆩᄁ ᆪᄀᄉ ᆫᄂ ᆬᄂᄌ ᆭᄂᄒ ᆮᄃ ᆯᄅ ᆰᄅᄀ ᆱᄅᄆ ᆲᄅᄇ ᆳᄅᄉ ᆴᄅᄐ ᆵᄅᄑ ᆶᄅᄒ ᆷᄆ ᆸᄇ ᆹᄇᄉ ᆺᄉ ᆻᄊ ᆼᄋ ᆽᄌ ᆾᄎ ᆿᄏ ᇀᄐ ᇁᄑ ᇂᄒ',
  '\u111a\u1105\u1112 \u1121\u1107\u1109 ᅪᅩᅡ ᅫᅩᅢ ᅬᅩᅵ ᅯᅮᅥ ᅰᅮᅦ ᅱᅮᅵ ᅴᅳᅵ',
)

/** Thai marks that look the same in either order: a tone typed before its vowel, or after the ring of sara am. */
const THAI_SWAPPED = /[\u0e48-\u0e4b][\u0e31\u0e34-\u0e37]|\u0e4d[\u0e48-\u0e4b]/g

/** What an input method shows until the next key: a dead key's accent, or letters that will become kana or Han. */
const UNFINISHED =
  /(?<=\p{L})[´`ˆˇ\u318d\u11a2]$|(?<=[\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}])[a-zａ-ｚ\p{sc=Bopomofo}]{1,6}$/u

/**
 * The form in which typed text and values are compared: without case, width, the accents that people leave out, or
 * stray spaces. Marks that make a different word are kept.
 *
 * @example
 * fold(' São  Paulo') // 'sao paulo'
 */
export function fold(text: string): string {
  if (!NOT_PLAIN.test(text)) return text.toLowerCase()
  // The trip through capitals joins the letters that share one: ß and ss, ı and i.
  const bare = beforeDecomposing(text.replace(/\p{Surrogate}/gu, '\ufffd'))
    .normalize('NFKD')
    .toLowerCase()
    .replace(LEFT_OUT, '')
    .toUpperCase()
    .toLowerCase()
  const plain = toPlainLetters(bare).normalize('NFC')
  return (BEYOND_CYRILLIC.test(plain) ? asTyped(plain) : plain).replace(/\s+/g, ' ').trim()
}

/** Typed text without the keys that an input method has yet to turn into a letter: `とうk` gives `とう`. */
export function withoutUnfinished(typed: string): string {
  return typed.replace(UNFINISHED, '')
}

function asTyped(text: string): string {
  const inParts = text
    .replace(/(?![0-9])\p{Nd}/gu, toAsciiDigit)
    .replace(TYPED_IN_PARTS, (letters) => letters.normalize('NFD'))
    .replace(KATAKANA, (kana) => String.fromCharCode(kana.charCodeAt(0) + KATAKANA_TO_HIRAGANA))
    .replace(THAI_SWAPPED, (marks) => marks.charAt(1) + marks.charAt(0))
    .replaceAll('\u0e40\u0e40', '\u0e41')
  return toKeystrokes(inParts)
}

/** Unicode encodes each script's digits together, from zero to nine. */
function toAsciiDigit(digit: string): string {
  const code = digit.codePointAt(0) as number
  let first = code
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--
  return String((code - first) % 10)
}

/** Makes a function from tables of space-separated items, each a character followed by its replacement. */
function replacer(...tables: string[]): (text: string) => string {
  const items = tables.flatMap((table) => table.split(' '))
  const replacements = new Map(items.map((item) => [item.charAt(0), item.slice(1)]))
  const pattern = new RegExp(`[${[...replacements.keys()].join('')}]`, 'g')
  return (text) => text.replace(pattern, (character) => replacements.get(character) as string)
}

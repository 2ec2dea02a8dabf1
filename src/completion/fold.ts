const NOT_PLAIN = /[^ -~]|^ | $| {2}/
const APOSTROPHES = /[ʹʻʼʽʾʿ‘’‛′]/g
// Typed for an apostrophe on many keyboards; decomposing would leave a space.
const LONE_ACUTE = /[\u00b4\u1ffd]/g
const ACCENTS = /[\u0300-\u0337\u0339-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670]/
// й, ў, ї, ѓ and ќ have keys of their own; ё and stress marks are what people leave out.
const CYRILLIC_LETTER = /(?<=[иу])\u0306|(?<=і)\u0308|(?<=[гк])\u0301/
const LEFT_OUT = new RegExp(`(?!${CYRILLIC_LETTER.source})${ACCENTS.source}|[\\u0640\\p{DI}]`, 'gu')
const HANGUL = /[\u1100-\u11ff\uac00-\ud7a3]+/g

/** What Unicode does not decompose, and what people type for it. */
const PLAIN = pairs('æae œoe þth ðd đd ħh łl øo ŧt ŋn ǝe əe ςσ \u06cc\u064a \u06a9\u0643 “" ”" „" ‐- ‒- –- —- −-')
const SPECIAL = new RegExp(`[${[...PLAIN.keys()].join('')}]`, 'g')

/** The keys behind each final consonant and compound vowel. A syllable being typed borrows the next one's first key. */
const KEYSTROKES = pairs(
  'ᆨᄀ ᆩᄁ ᆪᄀᄉ ᆫᄂ ᆬᄂᄌ ᆭᄂᄒ ᆮᄃ ᆯᄅ ᆰᄅᄀ ᆱᄅᄆ ᆲᄅᄇ ᆳᄅᄉ ᆴᄅᄐ ᆵᄅᄑ ᆶᄅᄒ ᆷᄆ ᆸᄇ ᆹᄇᄉ ᆺᄉ ᆻᄊ ᆼᄋ ᆽᄌ ᆾᄎ ᆿᄏ ᇀᄐ ᇁᄑ ᇂᄒ ' + 'ᅪᅩᅡ ᅫᅩᅢ ᅬᅩᅵ ᅯᅮᅥ ᅰᅮᅦ ᅱᅮᅵ ᅴᅳᅵ',
)

/**
 * The form in which typed text and values are compared: without case, width, the accents that people leave out, or
 * stray spaces. `fold(' São  Paulo')` is `'sao paulo'`. Marks that make a different word are kept.
 */
export function fold(text: string): string {
  if (!NOT_PLAIN.test(text)) return text.toLowerCase()
  // The trip through capitals joins the letters that share one: ß and ss, ı and i.
  return text
    .replace(/\p{Surrogate}/gu, '\ufffd')
    .replace(LONE_ACUTE, "'")
    .normalize('NFKD')
    .toLowerCase()
    .replace(LEFT_OUT, '')
    .toUpperCase()
    .toLowerCase()
    .replace(APOSTROPHES, "'")
    .replace(SPECIAL, (letter) => PLAIN.get(letter) ?? letter)
    .normalize('NFC')
    .replace(HANGUL, keystrokes)
    .replace(/\s+/g, ' ')
    .trim()
}

function keystrokes(syllables: string): string {
  return Array.from(syllables.normalize('NFD'), (jamo) => KEYSTROKES.get(jamo) ?? jamo).join('')
}

/** Reads a table of space-separated items, each a character followed by its replacement. */
function pairs(table: string): Map<string, string> {
  return new Map(table.split(' ').map((item) => [item.charAt(0), item.slice(1)]))
}

// Where the words of a folded text start and end.
import { addBit, type Bits } from './bits.ts'
import { fold } from './fold.ts'

/** Ends each key of a corpus. Folding turns line breaks into spaces, so no typed text matches across one. */
export const END = '\n'
export const END_CODE = 10
export const SPACE_CODE = 32

/** A folded text, and the positions in it at which a word starts. */
export interface Worded {
  readonly text: string
  readonly wordStarts: Bits
}

const IN_WORD = /[\p{L}\p{N}\p{M}]/u
const ENDS_IN_WORD = /[\p{L}\p{N}\p{M}]$/u
/** Before the capital in `totalAmount` and `utf8Text`, and the last capital in `XMLParser`, but not in `URLs`. */
const HUMP = /(?=\p{Lu})(?:(?<=[\p{Ll}\p{N}]\p{M}*)|(?<=\p{Lu}\p{M}*)(?=.\p{M}*\p{Ll})(?!.s(?!\p{Ll})))/u
const MAY_HAVE_HUMP = /.[A-Z]|[^ -~]/

const [UNKNOWN, SEPARATOR, OTHER] = [0, 1, 2]
/** By UTF-16 code unit, filled in as each is met. */
const kinds = new Uint8Array(0x10000)

/** Whether a character stands between words. `END` does not, nor does a character beyond 16 bits or half of one. */
export function isSeparator(code: number): boolean {
  if (code > 0xffff) return false
  if (kinds[code] === UNKNOWN) {
    kinds[code] = code === END_CODE || isSurrogate(code) || IN_WORD.test(String.fromCharCode(code)) ? OTHER : SEPARATOR
  }
  return kinds[code] === SEPARATOR
}

/** The same as `text.codePointAt(at)`, which is several times slower in a loop. */
export function codePointAt(text: string, at: number): number {
  const code = text.charCodeAt(at)
  return code < 0xd800 ? code : text.codePointAt(at)!
}

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57
}

export function isSlash(code: number): boolean {
  return code === 47 || code === 92
}

function isSurrogate(code: number): boolean {
  return (code & 0xf800) === 0xd800
}

/** Adds each position from `from` up to `to` that does not follow a letter, digit or mark. */
export function markWordStarts({ text, wordStarts }: Worded, from: number, to: number): void {
  let before = from === 0 ? END_CODE : text.charCodeAt(from - 1)
  for (let at = from; at < to; at++) {
    const code = text.charCodeAt(at)
    const followsGap = isSurrogate(before)
      ? before >= 0xdc00 && !ENDS_IN_WORD.test(text.slice(at - 2, at))
      : before === END_CODE || isSeparator(before)
    if (followsGap && code !== END_CODE && code !== SPACE_CODE) addBit(wordStarts, at)
    before = code
  }
}

/** Adds the humps of `name`, which folding has flattened. Its folded form stands at `start`. */
export function markHumps({ wordStarts }: Worded, name: string, start: number): void {
  if (!MAY_HAVE_HUMP.test(name)) return
  const pieces = name.split(HUMP)
  for (let index = 0, at = start; index < pieces.length - 1; index++) {
    at += fold(pieces[index]!).length
    addBit(wordStarts, at)
  }
}

/** Where the last step of a path starts: the name of its file. For other text that is its own start. */
export function nameStart(text: string, from: number, to: number): number {
  for (let at = to - 1; at > from; at--) if (isSlash(text.charCodeAt(at - 1))) return at
  return from
}

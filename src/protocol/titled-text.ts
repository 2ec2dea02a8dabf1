// Hosts show a suggestion as a string and send that string back, so a value with a title travels as `⟦Title ¦ value⟧`.
// It is closed at both ends, so that it can be found inside a URI, and so that a cut one is never taken for a shorter value.
import type { TitledValue } from './types.ts'

const TITLED = /^\s*⟦[^⟦¦⟧]*¦\s?([^⟦⟧]*)⟧\s*$/
const TITLED_IN_URI = /(?:⟦|%E2%9F%A6)(?:(?!⟦|%E2%9F%A6).)*?(?:⟧|%E2%9F%A7)/gi
const MAYBE_TITLED_URI = /⟦|%E2%9F%A6/i
const LONGEST_TITLE = 120

/** What a host may drop or merge, and the three marks themselves. A single space between two letters is safe. */
const FRAGILE = /[⟦¦⟧\p{Cc}\p{Cs}]|[^\S ]|(?<!\S) | (?!\S)/gu
const NOT_ASCII = /[^\0-\x7f¦]/gu
const ESCAPE = /¦([\da-f]{1,5}|10[\da-f]{4})¦/g

/** A database gives `null` for a row that has no title, so that passes too. */
export function isTitledValue(given: unknown): given is TitledValue {
  const { value, title, description } = Object(given) as TitledValue
  return [value, title ?? '', description ?? ''].every((part) => typeof part === 'string')
}

/** The one string that stands for a suggestion. A value with no title stays bare, unless it could be taken for a titled one. */
export function titledText(value: string, title?: string): string {
  const shown = title && title !== value ? oneLine(title) : ''
  if (shown === '' && bareValue(value) === value) return value
  return `⟦${shown} ¦ ${escapeValue(value)}⟧`
}

/** The value inside a titled suggestion. Any other text is given back as it is. */
export function bareValue(text: string): string {
  const escaped = text.includes('⟦') ? TITLED.exec(text)?.[1] : undefined
  if (escaped === undefined) return text
  return escaped.normalize('NFC').replace(ESCAPE, (_escape, hex) => String.fromCodePoint(Number.parseInt(hex, 16)))
}

export function mayHoldTitles(uri: string): boolean {
  return MAYBE_TITLED_URI.test(uri)
}

/** Replaces each titled suggestion in a URI, whether the host has percent-encoded all of it, some or none. */
export function replaceTitledInUri(uri: string, replace: (value: string, written: string) => string): string {
  return uri.replace(TITLED_IN_URI, (written) => {
    const text = written.includes(' ¦ ') ? written : decodeLeniently(written)
    const value = bareValue(text)
    return value === text ? written : replace(value, written)
  })
}

/** A URL parser leaves a title's own `%` as it is, and a form writes every space as `+`. */
function decodeLeniently(written: string): string {
  const spaced = /\+%C2%A6\+/i.test(written) && !/ |%20/.test(written) ? written.replaceAll('+', ' ') : written
  return spaced.replace(/(?:%[\da-f]{2})+/gi, (escapes) => new URLSearchParams(`=${escapes}`).get('') as string)
}

function oneLine(title: string): string {
  const line = title
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ')
    .replace(/[⟦¦⟧]/g, (mark) => '[|]'.charAt('⟦¦⟧'.indexOf(mark)))
    .trim()
  return line.length > LONGEST_TITLE ? line.slice(0, LONGEST_TITLE).replace(/.$/u, '…') : line
}

/** Writes as `¦hex¦` each character that trimming or Unicode normalization would change. Most values have none. */
function escapeValue(value: string): string {
  const isStable = (text: string): boolean => text.normalize('NFKC') === text
  const escaped = value.replace(FRAGILE, escapeOf)
  if (isStable(escaped)) return escaped
  const lightly = escaped.replace(NOT_ASCII, (letter) =>
    isStable(letter) && !/\p{M}/u.test(letter) ? letter : escapeOf(letter),
  )
  return isStable(lightly) ? lightly : escaped.replace(NOT_ASCII, escapeOf)
}

function escapeOf(character: string): string {
  return `¦${character.codePointAt(0)?.toString(16)}¦`
}

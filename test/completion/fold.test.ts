import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fold } from '../../src/completion/fold.ts'

test.each([
  ['São Paulo', 'sao paulo'],
  ['Łódź', 'lodz'],
  ['Đà Nẵng', 'da nang'],
  ['Tromsø', 'TROMSO'],
  ['Þórshöfn', 'thorshofn'],
  ['Œuvre', 'oeuvre'],
  ['Gießen', 'GIESSEN'],
  ['GIEẞEN', 'giessen'],
  ['İstanbul', 'istanbul'],
  ['Diyarbakır', 'DIYARBAKIR'],
  ['Βόλος', 'ΒΟΛΟΣ'],
  ['Βόλος', 'βολοσ'],
  ['Орёл', 'орел'],
  ['Москва\u0301', 'москва'],
  ['ЙОШКАР', 'и\u0306ошкар'],
  ['Ｔｏｋｙｏ　２', 'tokyo 2'],
  ['ｶﾞｲﾄﾞ', 'ガイド'],
  ['ﬁle', 'file'],
  ['L’Aquila', "l'aquila"],
  ['L´Aquila', "l'aquila"],
  ['Hawaiʻi', "hawai'i"],
  ['“Rhein–Main”', '"rhein-main"'],
  ['Rhein\u2011Main', 'rhein-main'],
  ['مُحَمَّد', 'محمد'],
  ['أحمد', 'احمد'],
  ['\u06a9\u06cc\u0634', '\u0643\u064a\u0634'],
  ['שָׁלוֹם', 'שלום'],
  ['مكة', 'مكه'],
  ['مصطفى', 'مصطفي'],
  ['ٱلله', 'الله'],
  ['لاہور', 'لاهور'],
  ['٢٠٢٤', '2024'],
  ['۱۴۰۳', '١٤٠٣'],
  ['२०२४ ๒๕๖๗', '2024 2567'],
  ['צה״ל', 'צה"ל'],
  ['ラーメン', 'らーめん'],
  ['が', 'か゛'],
  ['ज़िला', 'जिला'],
  ['गाँव', 'गांव'],
  ['അവൻ', 'അവന്\u200d'],
  ['แม่', 'เเม่'],
  ['น้ำ', 'น\u0e4d\u0e49า'],
  ['ที่', 'ท\u0e48\u0e35'],
  ['Ґалаґан', 'галаган'],
  ['Ɓauchi', 'bauchi'],
  ['❤\ufe0f', '❤'],
  ['\ufeffco\u00adop\u200b', 'coop'],
  [' New \u00a0York\t\n', 'new york'],
])('%s is found by typing %s', (value, typed) => {
  expect(fold(typed)).toBe(fold(value))
})

test.each([
  ['かき', 'がき'],
  ['ハン', 'パン'],
  ['が', 'かき'],
  ['कल', 'कुल'],
  ['ขาว', 'ข้าว'],
  ['мои', 'мой'],
  ['і', 'ї'],
  ['у', 'ў'],
  ['=', '≠'],
])('%s does not lead to %s', (typed, value) => {
  expect(fold(value).startsWith(fold(typed))).toBe(false)
})

test.each([
  ['서울', ['ㅅ', '서', '성', '서우', '서울']],
  ['광주', ['ㄱ', '고', '과', '광', '광ㅈ', '광주']],
  ['없다', ['어', '업', '없', '없ㄷ']],
  ['ガッコウ', ['か', 'が', 'がつ', 'がっ', 'がっこ']],
  ['שלומי', ['של', 'שלום', 'שלומ']],
  ['கொடி', ['க', 'கெ', 'கொ']],
  ['Việt', ['vie', 'viê', 'việ']],
  ['일본', ['이', '일', '읿', '일보', '일본']],
])('each keystroke on the way to %s is a prefix of it', (value, stages) => {
  expect(stages.filter((stage) => !fold(value).startsWith(fold(stage)))).toEqual([])
})

test('composed and decomposed text fold alike, to one line', () => {
  const text = fc.string({ unit: fc.oneof(fc.string({ unit: 'grapheme', maxLength: 1 }), fc.constantFrom(...'\n ´é')) })
  const property = fc.property(text, (given) => {
    expect(fold(given.normalize('NFD'))).toBe(fold(given.normalize('NFC')))
    expect(fold(given)).not.toMatch(/\n|^ | $/)
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('every letter folds like its capital', () => {
  const letters = Array.from({ length: 0x1f000 }, (_, code) => String.fromCodePoint(code))
  // The iota written under a Greek vowel is an accent, though its capital is a letter.
  const differing = letters.filter(
    (letter) => fold(letter) !== fold(letter.toUpperCase()) && !letter.normalize('NFD').includes('\u0345'),
  )
  expect(differing).toEqual([])
})

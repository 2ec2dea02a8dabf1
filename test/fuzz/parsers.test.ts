// Each parser that has no public door, against a slow and obvious statement of what it should do.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Origins } from '../../src/http/origins.ts'
import { parseJson, sniffId } from '../../src/protocol/json.ts'
import { LineReader } from '../../src/protocol/lines.ts'
import { decodeHeaderValue, encodeHeaderValue } from '../../src/protocol/mirrored-headers.ts'
import { editText, textEdits } from './mutations.ts'
import { runs } from './runs.ts'

const check = (count, ...property) => fc.assert(fc.property(...property), runs(count))
const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces) })

const tricky = textOf('{', '[', ']', '}', '"', '\\', ',', ':', '"id":1', 'é', '😀', '\n')
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 8 },
    tricky,
    fc.integer(),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(tricky, fc.constant('id')), tie('json'), { maxKeys: 3 }),
  ),
}))
const id = fc.oneof(fc.maxSafeInteger(), tricky)
const depthOf = (value) => (typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0)

test('JSON is refused exactly when it nests deeper than the limit', () => {
  check(2000, json, fc.integer({ min: 1, max: 6 }), (value, limit) => {
    const text = JSON.stringify(value)
    if (depthOf(value) > limit) expect(() => parseJson(text, limit)).toThrow(/limits\.depth/)
    else expect(JSON.stringify(parseJson(text, limit))).toBe(text)
  })
})

test("a sniffed id is the message's own, wherever it stands, and never one from inside", () => {
  const order = fc.shuffledSubarray(['jsonrpc', 'method', 'params', 'id'], { minLength: 3 })
  check(2000, order, id, json, fc.nat(2), (keys, id, params, indent) => {
    const fields = { jsonrpc: '2.0', method: 'a', params, id }
    const text = JSON.stringify(Object.fromEntries(keys.map((key) => [key, fields[key]])), null, indent)
    expect(sniffId(text)).toBe(keys.includes('id') ? id : undefined)
  })
})

test('lines are the same however their bytes are cut, and an oversized one costs only itself', () => {
  const line = fc.record({ id: fc.nat(), params: fc.string({ unit: 'binary', maxLength: 700, size: 'max' }) })
  const cuts = fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1 })
  const ending = fc.constantFrom('\n', '\r\n', '\n\n', '\n \r\n')
  check(500, fc.array(line), cuts, ending, fc.integer({ min: 20, max: 2000 }), (messages, cuts, ending, limit) => {
    const stream = messages
      .map(({ id, params }) => JSON.stringify(id % 2 ? { id, params } : { params, id }))
      .join(ending)
    const seen = []
    const reader = new LineReader(limit, { line: (text) => seen.push(text), oversized: (id) => seen.push(id) })
    const bytes = Buffer.from(stream)
    for (let at = 0, turn = 0; at < bytes.length; at += cuts[turn++ % cuts.length]) {
      reader.push(bytes.subarray(at, at + cuts[turn % cuts.length]))
    }
    reader.flush()
    const lines = stream.split('\n').filter((text) => text.trim())
    expect(seen).toEqual(lines.map((text) => (Buffer.byteLength(text) > limit ? JSON.parse(text).id : text)))
  })
})

const headerish = textOf('=?base64?', '?=', '=', 'QQ', 'w6k', ' ', '\t', '\r\n', 'é', '\ufeff', '\0', '😀')

test('any text survives a mirrored header', () => {
  check(2000, fc.oneof(headerish, fc.string({ unit: 'binary' })), (text) => {
    const header = new Headers({ name: encodeHeaderValue(text) }).get('name')
    expect(decodeHeaderValue(header)).toBe(text)
  })
})

test('a damaged mirrored header is refused, or read as Node reads its base64', () => {
  check(2000, fc.string({ unit: 'binary' }), textEdits(['=', '==', '?', ' ', '-', 'é', 'A']), (text, edits) => {
    const base64 = editText(Buffer.from(text).toString('base64'), edits)
    expect([undefined, Buffer.from(base64, 'base64').toString()]).toContain(decodeHeaderValue(`=?base64?${base64}?=`))
  })
})

test('a Host or Origin is let in only if a URL parser too finds an allowed host in it', () => {
  const origins = new Origins({ allowedHosts: ['api.example'], allowedOrigins: ['https://api.example'] })
  const start = fc.constantFrom(
    'localhost',
    'a.localhost:80',
    '127.0.0.1:3000',
    '[::1]:1',
    'api.example',
    'api.example:443',
  )
  const pieces = [
    '.',
    ':',
    '@',
    '/',
    '\\',
    '#',
    '?',
    ',',
    ' ',
    '\n',
    '0',
    '9',
    'evil.example',
    'localhost',
    '[',
    ']',
    'ſ',
    '%2e',
  ]
  check(5000, start, textEdits(pieces), fc.boolean(), (start, edits, isOrigin) => {
    const value = editText(isOrigin ? `https://${start}` : start, edits)
    const headers = isOrigin ? { host: 'localhost', origin: value } : { host: value }
    try {
      origins.checkHost({ header: (name) => headers[name] })
      origins.checkOrigin({ header: (name) => headers[name] }, {})
    } catch (error) {
      return void expect(error.status).toBe(403)
    }
    // What is no URL at all, such as a port past 65535, cannot be a page's address either.
    const url = isOrigin ? value : `http://${value}`
    if (URL.canParse(url))
      expect(new URL(url).hostname).toMatch(/^((.+\.)?localhost|127(\.\d+){3}|\[::1\]|api\.example)$/)
  })
})

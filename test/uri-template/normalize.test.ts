import fc from 'fast-check'
import { expect, test } from 'vitest'
import { normalizeUri } from '../../src/uri-template/normalize.ts'

test.each([
  ['docs://guides/café', 'docs://guides/caf%c3%a9'],
  ['DOCS://Guides/%7Ea', 'docs://guides/~a'],
  ['docs://a/b/../c/./d', 'docs://a/c/d'],
  ['docs://my notes/a b', 'docs://my%20notes/a%20b'],
  ['docs://café', 'docs://caf%C3%A9'],
  ['https://Bücher.example:443', 'https://xn--bcher-kva.example/'],
  ['file://localhost/a', 'file:///a'],
  ['urn:x:a|b', 'URN:x:a%7Cb'],
])('%s is the same as %s', (one, other) => expect(normalizeUri(one)).toBe(normalizeUri(other)))

test.each([
  ['docs://a/b%2Fc', 'docs://a/b/c'],
  ['docs://a/B', 'docs://a/b'],
  ['docs://Ann@a', 'docs://ann@a'],
  ['docs://a/%2541', 'docs://a/A'],
])('%s differs from %s', (one, other) => expect(normalizeUri(one)).not.toBe(normalizeUri(other)))

test('a URL parser never changes the normal form', () => {
  const piece = fc.constantFrom(..."aZ/./?#é '|^{@:1", '%41', '%2f', '%2e', '..', '🍵')
  const uri = fc
    .tuple(fc.constantFrom('x://', 'x:', 'https://', 'file:///'), fc.array(piece))
    .map((parts) => parts.flat().join(''))
  const holds = (text) => void (URL.canParse(text) && expect(normalizeUri(new URL(text).href)).toBe(normalizeUri(text)))
  fc.assert(fc.property(uri, holds), { seed: 1, numRuns: 2000 })
})

// Small changes to valid input, which get much further into a parser than random input does.
import fc from 'fast-check'

const AWKWARD = [
  ...[null, true, false, 0, -1, 1.5, 2 ** 53, 1e308, [], [[]], [null], {}, { toString: 1 }, { length: 1e9 }],
  ...['', ' ', '\0', '\n\ndata: {}', '\ud800', '%', '%ff', '__proto__', 'constructor', 'toString', 'x'.repeat(3000)],
  JSON.parse('{"__proto__":{"polluted":1}}'),
]
const KEYS = [
  '__proto__',
  'toString',
  '_meta',
  'id',
  'cursor',
  'requestState',
  'inputResponses',
  'error',
  'result',
  'task',
]

const edit = fc.record({
  place: fc.noBias(fc.nat()),
  how: fc.constantFrom('replace', 'replace', 'replace', 'remove', 'wrap', 'add'),
  key: fc.constantFrom(...KEYS),
  value: fc.oneof(
    { weight: 5, arbitrary: fc.noBias(fc.constantFrom(...AWKWARD)) },
    { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 2 }) },
  ),
})

export const jsonEdits = fc.array(edit, { minLength: 1, maxLength: 2 })

function placesIn(parent) {
  if (typeof parent !== 'object' || parent === null) return []
  return Object.keys(parent).flatMap((key) => [[parent, key], ...placesIn(parent[key])])
}

const copy = (value) => JSON.parse(JSON.stringify(value))
const put = (parent, key, value) =>
  Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true })

export function editJson(original, edits) {
  const edited = copy(original)
  for (const { place, how, key: added, value } of edits) {
    const places = placesIn(edited)
    if (places.length === 0) break
    const [parent, key] = places[place % places.length]
    if (how === 'remove') delete parent[key]
    else if (how === 'wrap') put(parent, key, [parent[key]])
    else put(parent, how === 'add' ? added : key, copy(value))
  }
  return edited
}

/** Cuts text, and puts these pieces into it. */
export function textEdits(pieces) {
  const splice = fc.tuple(fc.noBias(fc.nat()), fc.nat(3), fc.constantFrom('', ...pieces))
  return fc.array(splice, { minLength: 1, maxLength: 3 })
}

export function editText(original, edits) {
  return edits.reduce((text, [place, cut, piece]) => {
    const at = place % (text.length + 1)
    return text.slice(0, at) + piece + text.slice(at + cut)
  }, original)
}

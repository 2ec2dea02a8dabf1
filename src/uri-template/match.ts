import { caselessLength } from './normalize.ts'
import type { Run, Step } from './steps.ts'
import type { Variable } from './syntax.ts'

export type Variables = Record<string, string | string[]>

const PARENT_SEGMENT = /(?:^|[/\\])\.\.(?:$|[/\\])/
const ABSOLUTE_PATH = /^(?:[a-z]:)?[/\\]/i
const ESCAPE = /%[\da-f]{2}/iy
const CONTINUATION_BYTE = /%[89ab][\da-f]/iy

/** The decoded variables of `uri`, whose escapes are in normal form, or `undefined` if it does not fit `steps`. */
export function match(steps: readonly Step[], uri: string): Variables | undefined {
  const texts = split(steps, uri)
  if (!texts) return undefined

  // Nothing is decoded until the whole shape fits, so that a URI meant for another template raises no error here.
  const found: [Variable, string | string[]][] = []
  for (let index = 0; index < steps.length; index++) {
    const step = steps[index] as Step
    if (step.text !== undefined) continue
    const text = texts[index]
    const variable = step.variables[0] as Variable
    if (step.named) {
      if (text && !readPairs(step, text, found)) return undefined
    } else if (variable.explode) found.push([variable, text?.split(step.separator) ?? []])
    else if (text !== undefined) found.push([variable, text])
  }
  return decodeAll(found)
}

/** Throws if one of the variables `names` holds an absolute path, which would escape a folder that it is resolved against. */
export function refuseAbsolutePaths(variables: Variables, names: readonly string[]): void {
  for (const name of names) {
    const value = variables[name]
    if (
      typeof value === 'string'
        ? ABSOLUTE_PATH.test(value)
        : Array.isArray(value) && value.some((member) => ABSOLUTE_PATH.test(member))
    ) {
      throw new URIError(`The value of "${name}" is an absolute path. Name the resource without one.`)
    }
  }
}

/** Whether `uri` has `text` at a position. Its first `caseless()` characters may differ in case. */
function hasText(uri: string, text: string, at: number, caseless: () => number): boolean {
  if (uri.startsWith(text, at)) return true
  const length = Math.min(caseless() - at, text.length)
  if (length <= 0 || uri.slice(at, at + length).toLowerCase() !== text.slice(0, length).toLowerCase()) return false
  return uri.startsWith(text.slice(length), at + length)
}

/**
 * The text of each run. This backtracks, but a run passes each position once: if it went on from there before,
 * that failed, and would again. So the time is linear in the URI.
 */
function split(steps: readonly Step[], uri: string): (string | undefined)[] | undefined {
  const texts: (string | undefined)[] = []
  const passed: (Uint8Array | undefined)[] = []
  let knownCaseless: number | undefined
  const caseless = (): number => (knownCaseless ??= caselessLength(uri))

  function from(index: number, at: number): boolean {
    const step = steps[index]
    if (step === undefined) return at === uri.length
    if (step.text !== undefined) {
      if (hasText(uri, step.text, at, caseless)) return from(index + 1, at + step.text.length)
      return step.encoded !== step.text && uri.startsWith(step.encoded, at) && from(index + 1, at + step.encoded.length)
    }
    if (step.openers === '') return through(step, index, at, at + 1)
    const opens = at < uri.length && step.openers.includes(uri.charAt(at))
    return (opens && through(step, index, at + 1, at + 1)) || from(step.absent, at)
  }

  function through(run: Run, index: number, start: number, shortest: number): boolean {
    const length = run.named ? undefined : run.variables[0]?.length
    const seen = passed[index]
    let longest = start
    if (length) longest = afterCharacters(uri, start, length, run.stops)
    else if (seen?.[shortest]) return false
    else while (longest < uri.length && !seen?.[longest + 1] && !isAmong(uri.charCodeAt(longest), run.stops)) longest++

    const endsAt = (end: number): boolean => {
      if (!isBetweenCharacters(uri, end) || !from(index + 1, end)) return false
      texts[index] = uri.slice(start, end)
      return true
    }
    // A value takes all that it can, unless an optional part follows, which would then never get anything.
    const next = steps[index + 1]
    const yields = next !== undefined && next.text === undefined && next.openers !== ''
    // A file's extension starts at its last dot, as `{name}.{ext}` has it too.
    for (let end = longest - 1; end >= shortest && yields && isExtension(steps, index + 1); end--) {
      if (uri[end] === '.' && endsAt(end)) return true
    }
    for (let tried = 0; tried <= longest - shortest; tried++) {
      if (endsAt(yields ? shortest + tried : longest - tried)) return true
    }
    passed[index] = (seen ?? new Uint8Array(uri.length + 2)).fill(1, shortest, longest + 1)
    return false
  }

  return from(0, 0) ? texts : undefined
}

/** Whether a step is the only `{.name}` in its place, and holds a single value. */
function isExtension(steps: readonly Step[], index: number): boolean {
  const isDotted = (step: Step | undefined): step is Run =>
    step !== undefined && step.text === undefined && step.openers === '.'
  const step = steps[index]
  return isDotted(step) && !step.variables[0]?.explode && !isDotted(steps[index - 1]) && !isDotted(steps[index + 1])
}

function isAmong(code: number, chars: string): boolean {
  for (let index = 0; index < chars.length; index++) if (chars.charCodeAt(index) === code) return true
  return false
}

function isAt(pattern: RegExp, uri: string, at: number): boolean {
  if (uri.charCodeAt(at) !== 0x25) return false
  pattern.lastIndex = at
  return pattern.test(uri)
}

/** False inside an escape, an escaped UTF-8 sequence or a surrogate pair. */
function isBetweenCharacters(uri: string, at: number): boolean {
  if (at === uri.length) return true
  if (isAt(ESCAPE, uri, at - 1) || isAt(ESCAPE, uri, at - 2) || isAt(CONTINUATION_BYTE, uri, at)) return false
  return (uri.charCodeAt(at) & 0xfc00) !== 0xdc00
}

function afterCharacters(uri: string, start: number, count: number, stops: string): number {
  const LONGEST_CHARACTER = '%F0%9F%90%A6'.length
  const limit = Math.min(uri.length, start + count * LONGEST_CHARACTER)
  let at = start
  for (let left = count; left > 0 && at < limit && !isAmong(uri.charCodeAt(at), stops); ) {
    if (isBetweenCharacters(uri, ++at)) left--
  }
  return at
}

/** Adds a run's pairs to `found`. False if one is undeclared, or repeated without being exploded. */
function readPairs(run: Run, text: string, found: [Variable, string | string[]][]): boolean {
  const values = new Map<Variable, string[]>()
  for (const pair of text.split(run.separator)) {
    if (pair === '') continue
    const equals = pair.indexOf('=')
    const name = equals < 0 ? pair : pair.slice(0, equals)
    const variable = run.variables.find((one) => one.key === name && (one.explode || !values.has(one)))
    if (!variable) return false
    const list = values.get(variable) ?? []
    list.push(equals < 0 ? '' : pair.slice(equals + 1))
    values.set(variable, list)
  }
  for (const [variable, list] of values) found.push([variable, variable.explode ? list : (list[0] as string)])
  return true
}

function decodeAll(found: [Variable, string | string[]][]): Variables | undefined {
  let variables: Variables = {}
  const decoded = found.map(([{ name }, raw]) =>
    typeof raw === 'string' ? decode(raw, name) : raw.map((member) => decode(member, name)),
  )
  let repeats = false
  for (let index = 0; index < found.length; index++) {
    const { name, length } = (found[index] as [Variable, unknown])[0]
    const value = decoded[index] as string | string[]
    repeats ||= length !== undefined || Object.hasOwn(variables, name)
    if (Object.hasOwn(variables, name) && String(variables[name]).length >= String(value).length) continue
    // Assignment to this one name would set the prototype.
    if (name === '__proto__') variables = { ...variables, [name]: value }
    else variables[name] = value
  }
  // Every mention of a variable must agree with its longest, as far as a prefix modifier lets it.
  const agrees = ([{ name, length }]: [Variable, unknown], index: number): boolean => {
    const whole = String(variables[name])
    return (length ? [...whole.slice(0, 2 * length)].slice(0, length).join('') : whole) === String(decoded[index])
  }
  return !repeats || found.every(agrees) ? variables : undefined
}

function decode(raw: string, name: string): string {
  let value: string
  try {
    value = raw.includes('%') ? decodeURIComponent(raw) : raw
  } catch {
    throw new URIError(`The value of "${name}" has a bad percent-escape. Encode it as UTF-8, and a literal % as %25.`)
  }
  if (value.includes('..') && PARENT_SEGMENT.test(value)) {
    throw new URIError(`The value of "${name}" has a ".." segment. Name the resource without one.`)
  }
  return value
}

import { normalizeEscapes, normalizeUri } from './normalize.ts'
import { type Expression, encode, type Part, type Variable } from './syntax.ts'

/** Fixed text, with its escapes in normal form. `encoded` differs only if the text has a stray percent sign. */
export interface Literal {
  text: string
  encoded: string
}

/** A stretch of a URI that holds one variable's value, or a run of `name=value` pairs. */
export interface Run {
  text?: undefined
  variables: Variable[]
  named: boolean
  /** Whether its value is a part of the URI's path that has no reason to begin with a slash. */
  isRelative: boolean
  /** The characters, one of which opens the run. A run that has any may be absent; one that has none may not be empty. */
  openers: string
  /** The characters that it cannot hold. */
  stops: string
  /** What divides its pairs, or the members of an exploded list. */
  separator: string
  /** The step to go on from when the run is absent. */
  absent: number
}

export type Step = Literal | Run

/** What a URI must be made of, from left to right, to match a template. */
export function stepsOf(parts: readonly Part[]): Step[] {
  const steps: Step[] = []
  let inQuery = false
  for (const [index, part] of parts.entries()) {
    if (typeof part === 'string') {
      const text = normalizeEscapes(index === 0 ? withNormalOrigin(part, parts[1]) : part)
      steps.push({ text, encoded: normalizeEscapes(encode(text, true)) })
      inQuery ||= part.includes('?')
    } else if (part.operator.named) {
      addPairs(steps, part)
      inQuery ||= part.operator.separator === '&'
    } else {
      const { reserved, first } = part.operator
      const stops = reserved ? opened(parts.slice(index + 1)) : inQuery ? '&#' : '/?#'
      addValues(steps, part, stops, !inQuery && !(reserved && (first === '#' || needsOwnSlash(parts[index - 1]))))
    }
  }
  return steps
}

/** A URL parser rewrites the start of a web address: it drops a default port, encodes the host, and adds a missing slash. */
function withNormalOrigin(text: string, next: Part | undefined): string {
  const endsOrigin = typeof next === 'object' && /[?#]/.test(next.operator.first)
  const origin = endsOrigin ? /^https?:\/\/[^/?#]+(?:\/|(?=[?#]|$))/i : /^https?:\/\/[^/?#]+(?:\/|(?=[?#]))/i
  return text.replace(origin, (found) => normalizeUri(found))
}

/** Whether a `{+path}` after this part brings the slash that joins them, as in `file://{+path}` and `x://host{+path}`. */
function needsOwnSlash(before: Part | undefined): boolean {
  return typeof before === 'object' || /^(?:file:(?:\/\/)?|[^/]*\/\/[^/]+)$/i.test(before ?? '')
}

/** Which of the query and the fragment `parts` open. A reserved value before them ends there. */
function opened(parts: readonly Part[]): string {
  const text = parts.map((part) => (typeof part === 'string' ? part : part.operator.first)).join('')
  return ['?', '#'].filter((char) => text.includes(char)).join('')
}

function addValues(steps: Step[], { operator, variables }: Expression, stops: string, isRelative: boolean): void {
  const { first, separator } = operator
  const absent = steps.length + variables.length
  for (const [index, variable] of variables.entries()) {
    steps.push({
      variables: [variable],
      named: false,
      isRelative,
      openers: index ? separator : first,
      stops: variable.explode ? stops.replace(separator, '') : stops,
      separator,
      absent,
    })
  }
}

/** Pairs come in any order, so neighbours such as `{?a}{&b}` make one run. */
function addPairs(steps: Step[], { operator: { first, separator }, variables }: Expression): void {
  const last = steps.at(-1)
  if (last && last.text === undefined && last.named && last.separator === separator) {
    last.variables.push(...variables)
    last.openers += first
    return
  }
  const stops = separator === '&' ? '#' : '/?#'
  steps.push({
    variables: [...variables],
    named: true,
    isRelative: false,
    openers: first,
    stops,
    separator,
    absent: steps.length + 1,
  })
}

/** Whether a run can reach past a slash. */
export function crossesSegments(run: Run): boolean {
  return run.openers === '/' || !run.stops.includes('/')
}

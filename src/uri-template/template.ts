import { expand, type TemplateValue } from './expand.ts'
import { match, refuseAbsolutePaths, type Variables } from './match.ts'
import { normalizeEscapes } from './normalize.ts'
import { type Step, stepsOf } from './steps.ts'
import { partsOf } from './syntax.ts'

export type { TemplateValue, Variables }

/** An RFC 6570 template, of any level. */
export interface UriTemplate {
  readonly text: string
  /** The variables' names, in order and once each. */
  readonly variables: readonly string[]
  /** What a matching URI is made of, for a router to index. */
  readonly steps: readonly Step[]
  expand(values: Readonly<Record<string, TemplateValue>>): string
  /**
   * The variables of `uri`, decoded once, or `undefined` if it has another shape. Takes linear time.
   * Throws a `URIError` if the shape fits but a value has a bad escape, a `..` segment, or an absolute path in place of
   * a relative one.
   */
  match(uri: string): Variables | undefined
}

/**
 * Parses a template, and throws if it is not RFC 6570. The variables in `validated` have a schema of their own, which
 * decides whether they may hold an absolute path.
 */
export function parseTemplate(text: string, validated: readonly string[] = []): UriTemplate {
  const parts = partsOf(text)
  const steps = stepsOf(parts)
  const names = parts.flatMap((part) => (typeof part === 'string' ? [] : part.variables.map(({ name }) => name)))
  const relative = steps
    .flatMap((step) => (step.text === undefined && step.isRelative ? step.variables.map(({ name }) => name) : []))
    .filter((name) => !validated.includes(name))
  return {
    text,
    variables: [...new Set(names)],
    steps,
    expand: (values) => expand(parts, values),
    match(uri): Variables | undefined {
      const variables = match(steps, normalizeEscapes(uri))
      if (variables) refuseAbsolutePaths(variables, relative)
      return variables
    },
  }
}

type Presence = 'always' | 'maybe' | 'named'

type Member<Text, P extends Presence> = Text extends `${infer Name}*`
  ? [Name, string[], P extends 'named' ? 'maybe' : 'always']
  : [Text extends `${infer Name}:${string}` ? Name : Text, string, P extends 'always' ? 'always' : 'maybe']

type Members<List, P extends Presence> = List extends `${infer First},${infer Rest}`
  ? Member<First, P> | Members<Rest, P extends 'named' ? P : 'maybe'>
  : Member<List, P>

type Expression<Text> = Text extends `${'?' | '&' | ';'}${infer List}`
  ? Members<List, 'named'>
  : Text extends `${'/' | '.' | '#'}${infer List}`
    ? Members<List, 'maybe'>
    : Members<Text extends `+${infer List}` ? List : Text, 'always'>

type Declared<Text> = Text extends `${string}{${infer Inner}}${infer Rest}` ? Expression<Inner> | Declared<Rest> : never

type Shape<D extends [unknown, unknown, unknown]> = {
  [M in D as M[2] extends 'always' ? M[0] & string : never]: M[1]
} & { [M in D as M[2] extends 'maybe' ? M[0] & string : never]?: M[1] }

/** The variables that a template's text declares. Those that a URI may leave out are optional; exploded ones are lists. */
export type VariablesOf<Text extends string> = string extends Text
  ? Variables
  : { [Name in keyof Shape<Declared<Text>>]: Shape<Declared<Text>>[Name] }

// Fills an operation's path in, so that no argument can lead to another path.
import { ToolError } from '../../../index.ts'
import { PATH_VARIABLE } from '../document/api.ts'
import type { Endpoint } from '../document/operation.ts'

/** `.` and `..` as a whole segment, also after a server has decoded the slashes around them or cut off a `;…`. */
const DOT_SEGMENT = /(^|%2F|%5C)\.\.?($|%2F|%5C|;|%3B)/i

/** Gives the path for these encoded values of its variables. */
export type FillPath = (values: ReadonlyMap<string, string>) => string

/** `endpoints` are all that the document has. */
export function pathFiller(endpoint: Endpoint, endpoints: readonly Endpoint[]): FillPath {
  const own = segmentsOf(endpoint)
  const fillers = own.map(segmentFiller)
  const rivals = endpoints
    .filter(({ method }) => method === endpoint.method)
    .map((other) => ({ ...other, segments: segmentsOf(other) }))
    .filter(({ segments }) => isMoreConcrete(segments, own))

  return (values) => {
    const segments = fillers.map((fill) => fill(values))
    const rival = rivals.find((other) =>
      other.segments.every((segment, index) => isTemplated(segment) || segment === segments[index]),
    )
    if (rival) throw new ToolError(`These arguments lead to another operation, ${rival.method} ${rival.path}.`)
    return `/${segments.join('/')}`
  }
}

/** The query that some documents write into a path, to tell operations apart. */
export function fixedQueryOf({ path }: Endpoint): string {
  const pairs = /^[^#?]*\?([^#]*)/.exec(path)?.[1]?.split('&') ?? []
  return pairs.filter((pair) => !isTemplated(pair)).join('&')
}

function segmentFiller(template: string): FillPath {
  if (!isTemplated(template)) return () => template
  // Literal text and the names of variables take turns.
  const parts = template.split(PATH_VARIABLE)
  return (values) => {
    let segment = ''
    for (const [place, part] of parts.entries())
      segment += place % 2 === 0 ? part : values.get(part) || refuseEmpty(part)
    if (!DOT_SEGMENT.test(segment)) return segment
    throw new ToolError(
      `${template} cannot be "." or "..", or hold one between slashes, since that leads to another path.`,
    )
  }
}

function refuseEmpty(name: string): never {
  throw new ToolError(`"${name}" is a part of the path, so it cannot be empty.`)
}

function segmentsOf({ path }: Endpoint): string[] {
  return path.replace(/^\/|[?#].*/gs, '').split('/')
}

function isTemplated(segment: string): boolean {
  return segment.includes('{')
}

/** A server matches `/users/all` before `/users/{id}`: https://spec.openapis.org/oas/v3.1.1#path-templating-matching */
function isMoreConcrete(other: string[], own: string[]): boolean {
  return (
    other.length === own.length &&
    own.every((segment, index) => isTemplated(segment) || segment === other[index]) &&
    own.some((segment, index) => isTemplated(segment) && !isTemplated(other[index] as string))
  )
}

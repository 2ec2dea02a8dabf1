import type { StandardSchemaV1 } from '@standard-schema/spec'
import { writeJson } from '../protocol/json.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { nearestFirst } from '../runtime/nearest.ts'
import { admits, type JsonSchema, listedValues, type Path, pathText, schemasAt, valueAt } from './json-schema.ts'

export type Issue = StandardSchemaV1.Issue
export type Verdict = StandardSchemaV1.Result<unknown>
export type Validate = (value: unknown) => Awaitable<Verdict>

/** How many issues one message spells out. */
export const MOST_ISSUES = 10
const MOST_OPTIONS = 8
const NEAREST_OPTIONS = 3
/** How many listed values one message may rank. Once it has, further bad fields get their validator's own words. */
const MOST_RANKED = 2000

/** One message, of bounded length, that names each bad field of `value` and what is wrong with it. */
export function problemOf(issues: readonly Issue[], value: unknown, json: JsonSchema): string {
  const causes = issues.slice(0, MOST_ISSUES).flatMap((issue) => causesOf(issue, []))
  let ranked = 0
  const lines = causes.slice(0, MOST_ISSUES).map(({ path, message }) => {
    const given = valueAt(value, path)
    const options = ranked < MOST_RANKED ? missedOptions(given, path, json) : []
    ranked += options.length
    const cause = options.length > 0 ? nearestOf(given, options) : clip(message, 200).replace(/\.$/, '')
    return path.length ? `${clip(pathText(path), 100)}: ${cause}` : cause
  })
  const hasMore = issues.length > MOST_ISSUES || causes.length > MOST_ISSUES
  return [...new Set(lines), ...(hasMore ? ['and more'] : [])].join('; ')
}

/** An issue's path as plain keys. */
export function pathOf(issue: Issue): Path {
  return Array.from(issue.path ?? [], (step) => {
    const key = typeof step === 'object' ? step.key : step
    return typeof key === 'number' ? key : String(key)
  })
}

/** A union's own issue says only "invalid". Zod and Valibot keep what its branches found, which says more. */
function causesOf(
  issue: Issue & { errors?: unknown; issues?: unknown },
  above: Path,
): { path: Path; message: string }[] {
  const path = [...above, ...pathOf(issue)]
  const branches: Issue[][] = Array.isArray(issue.errors) ? issue.errors : [issue.issues]
  const [closest] = branches
    .filter((branch) => Array.isArray(branch) && branch.some((inner) => inner.path?.length))
    .sort((a, b) => a.length - b.length)
  if (closest) return closest.slice(0, MOST_ISSUES + 1).flatMap((inner) => causesOf(inner, path))
  const reasons = branches.filter(Array.isArray).map((branch) => branch[0]?.message ?? issue.message)
  return [{ path, message: reasons.length > 1 ? reasons.join(', or ') : issue.message }]
}

/** The values that the schema lists for a place, if what was given there is none of them. */
function missedOptions(given: unknown, path: Path, json: JsonSchema): unknown[] {
  if (typeof given !== 'string' && typeof given !== 'number') return []
  const nodes = schemasAt(json, path)
  if (nodes.some((node) => admits(node, given, json))) return []
  return [...new Set(nodes.flatMap((node) => listedValues(node, json)))]
}

function nearestOf(given: unknown, options: unknown[]): string {
  const ranked = nearestFirst(given, options)
  const refusal = `${quote(given)} is not valid`
  if (ranked.length <= MOST_OPTIONS) return `${refusal}, use one of ${ranked.map(quote).join(', ')}`
  return `${refusal}, the nearest of ${ranked.length} values are ${ranked.slice(0, NEAREST_OPTIONS).map(quote).join(', ')}`
}

function quote(value: unknown): string {
  return writeJson(typeof value === 'string' ? clip(value, 80) : value)
}

function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text
}

import type { StandardSchemaV1 } from '@standard-schema/spec'
import { writeJson } from '../protocol/json.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { admits, type JsonSchema, listedValues, type Path, pathText, schemasAt, valueAt } from './json-schema.ts'

export type Issue = StandardSchemaV1.Issue
export type Verdict = StandardSchemaV1.Result<unknown>
export type Validate = (value: unknown) => Awaitable<Verdict>

/** How many issues one message spells out. */
export const MOST_ISSUES = 10
const MOST_OPTIONS = 8
const NEAREST_OPTIONS = 3
const COMPARED_CHARS = 48

/** One message, of bounded length, that names each bad field of `value` and what is wrong with it. */
export function problemOf(issues: readonly Issue[], value: unknown, json: JsonSchema): string {
  const causes = issues.slice(0, MOST_ISSUES).flatMap((issue) => causesOf(issue, []))
  const lines = causes.slice(0, MOST_ISSUES).map(({ path, message }) => {
    const cause = outsideOptions(valueAt(value, path), path, json) ?? clip(message, 200).replace(/\.$/, '')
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

function outsideOptions(given: unknown, path: Path, json: JsonSchema): string | undefined {
  if (typeof given !== 'string' && typeof given !== 'number') return undefined
  const nodes = schemasAt(json, path)
  if (nodes.some((node) => admits(node, given, json))) return undefined
  const options = [...new Set(nodes.flatMap((node) => listedValues(node, json)))]
  if (options.length === 0) return undefined

  const typed = comparable(given)
  const ranked = options
    .map((option) => ({ option, distance: distance(typed, comparable(option)) }))
    .sort((a, b) => a.distance - b.distance)
    .map(({ option }) => option)
  const refusal = `${quote(given)} is not valid`
  if (ranked.length <= MOST_OPTIONS) return `${refusal}, use one of ${ranked.map(quote).join(', ')}`
  return `${refusal}, the nearest of ${ranked.length} values are ${ranked.slice(0, NEAREST_OPTIONS).map(quote).join(', ')}`
}

function comparable(value: unknown): string {
  return String(value).slice(0, COMPARED_CHARS).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase()
}

/** Edit distance, except that what an option has before and after the typed text costs little: `york` is near `New York`. */
function distance(typed: string, option: string): number {
  const SURROUNDING = 0.2
  let row = Array.from({ length: option.length + 1 }, (_, index) => index * SURROUNDING)
  for (let i = 0; i < typed.length; i++) {
    const next = [i + 1]
    for (let j = 0; j < option.length; j++) {
      const replaced = (row[j] as number) + (typed[i] === option[j] ? 0 : 1)
      const inserted = (next[j] as number) + (i === typed.length - 1 ? SURROUNDING / 2 : 1)
      next.push(Math.min(replaced, inserted, (row[j + 1] as number) + 1))
    }
    row = next
  }
  return row[option.length] as number
}

function quote(value: unknown): string {
  return writeJson(typeof value === 'string' ? clip(value, 80) : value)
}

function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text
}

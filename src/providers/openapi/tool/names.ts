import type { Found } from '../document/api.ts'

/** Model APIs take no longer name for a tool or an argument. */
const LONGEST_NAME = 64

/**
 * A tool's name for each operation. Where names would clash or are too long, they end in a hash of the method and the
 * path, so no name depends on the order of the document.
 */
export function toolNames(operations: readonly Found[]): string[] {
  const wanted = operations.map(
    ({ operationId = '', method, path }) =>
      plain(operationId, /[^\w-]+/g) || plain(`${method.toLowerCase()}/${path}`, /[^\w-]+/g),
  )
  const wantedCounts = countsOf(wanted)
  const idCounts = countsOf(operations.map(({ operationId }) => operationId))
  const taken = new Set<string>()
  return operations.map(({ operationId, method, path }, index) => {
    const name = wanted[index] as string
    const isOwn = wantedCounts.get(name) === 1 || (name === operationId && idCounts.get(name) === 1)
    const hashed = (): string => `${name.slice(0, LONGEST_NAME - 8)}_${hashOf(`${method} ${path}`)}`
    return unused([isOwn && name.length <= LONGEST_NAME ? name : hashed()], taken)
  })
}

/** An argument's name that every model API takes, and that is not yet taken: `page[size]` gives `page_size`. */
export function argumentName(declared: string, location: string, taken: Set<string>): string {
  const name = plain(declared, /[^\w.-]+/g) || location
  return unused([name.slice(0, LONGEST_NAME), `${location}_${name}`.slice(0, LONGEST_NAME)], taken)
}

function plain(text: string, unfit: RegExp): string {
  if (text.search(unfit) < 0) return text
  const unaccented = text.normalize('NFKD').replace(/\p{M}/gu, '')
  return unaccented.split(unfit).filter(Boolean).join('_')
}

/** Takes the first of the names that is free, or else the last with a number. */
function unused(names: string[], taken: Set<string>): string {
  let name = names.find((candidate) => !taken.has(candidate))
  for (let count = taken.size; name === undefined || taken.has(name); count++) {
    name = `${(names.at(-1) as string).slice(0, LONGEST_NAME - 8)}_${count}`
  }
  taken.add(name)
  return name
}

function countsOf<T>(values: readonly T[]): Map<T, number> {
  const counts = new Map<T, number>()
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1)
  return counts
}

/** FNV-1a, in seven letters and digits. */
function hashOf(text: string): string {
  let hash = 0x811c9dc5
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return (hash >>> 0).toString(36).padStart(7, '0')
}

import { strings } from './network.ts'

/** Each scope with those that it implies, such as `{ admin: ['write'], write: ['read'] }`. */
export type ScopeHierarchy = Readonly<Record<string, readonly string[]>>

/** Scopes come as a list, or as OAuth writes them: one string with spaces. */
export function parseScopes(value: unknown): string[] {
  return typeof value === 'string' ? value.split(/\s+/).filter(Boolean) : strings(value)
}

export function withImplied(scopes: readonly string[], hierarchy: ScopeHierarchy): string[] {
  const all = new Set(scopes)
  // A set's iterator also visits what is added on the way, which makes this transitive and safe from cycles.
  for (const scope of all) {
    if (Object.hasOwn(hierarchy, scope)) for (const implied of parseScopes(hierarchy[scope])) all.add(implied)
  }
  return [...all]
}

export function covers(held: readonly string[], needed: readonly string[]): boolean {
  return needed.every((scope) => held.includes(scope))
}

const MATCH_MODES = ['prefix', 'word', 'anywhere', 'fuzzy'] as const

/** How typed text finds a value. Each mode finds all that the one before it does. */
export type Match = 'prefix' | 'word' | 'anywhere' | 'fuzzy'

export function checkMatchMode(where: string, match: Match): void {
  if (MATCH_MODES.includes(match)) return
  throw new TypeError(`${where}: "${match}" is not a match mode; use one of ${MATCH_MODES.join(', ')}.`)
}

/** The options that decide what an index holds. */
export interface Indexing {
  readonly match: Match
  /** A strict list names the values nearest to a wrong one, so it can match loosely in every mode. */
  readonly strict: boolean
}

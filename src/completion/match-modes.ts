export const MATCH_MODES = ['prefix', 'word', 'anywhere', 'fuzzy'] as const

/** How typed text finds a value. Each mode finds all that the one before it does. */
export type Match = 'prefix' | 'word' | 'anywhere' | 'fuzzy'

/** The options that decide what an index holds. */
export interface Indexing {
  readonly match: Match
  /** A strict list names the values nearest to a wrong one, so it can match loosely in every mode. */
  readonly strict: boolean
}

import type { Completion } from '../protocol/types.ts'
import type { Filled } from './conditions.ts'
import type { Choice } from './corpus.ts'
import { ANCHORS, buildIndex, type Index, type Match } from './search.ts'
import { atOnce, inSlices } from './work.ts'

export type { Choice, Match }

/** How `choices` matches, and how it keeps loaded values fresh. */
export interface ChoicesOptions {
  /** `'prefix'` (the default), `'word'` (also the start of any word), `'anywhere'`, or `'fuzzy'` (also one typo). */
  match?: Match | undefined
  /** Milliseconds after which a request has the loader called again, in the background. Default: never. */
  ttl?: number | undefined
  /** Gets the error of a failed refresh. Default: the registry's `onError`, or the console outside a registry. */
  onError?: ((error: unknown) => void) | undefined
}

type Loader = () => Iterable<Choice> | PromiseLike<Iterable<Choice>>
type Caller = { report(error: unknown): void }
type Source<Answer> = (typed: string, filled?: Filled, caller?: Caller) => Answer

/**
 * A completion source backed by an index of `values`: a list, or a function that loads one on first use. It answers
 * with the best 100 matches and their exact total, and without a promise once the values are there.
 */
export function choices(values: Iterable<Choice>, options?: ChoicesOptions): Source<Completion>
export function choices(
  values: Iterable<Choice> | Loader,
  options?: ChoicesOptions,
): Source<Completion | Promise<Completion>>
export function choices(
  values: Iterable<Choice> | Loader,
  { match = 'prefix', ttl = Number.POSITIVE_INFINITY, onError }: ChoicesOptions = {},
): Source<Completion | Promise<Completion>> {
  if (!Object.hasOwn(ANCHORS, match)) {
    throw new TypeError(`choices(): "${match}" is not a match mode; use one of ${Object.keys(ANCHORS).join(', ')}.`)
  }
  if (typeof ttl !== 'number' || !(ttl >= 0)) {
    throw new TypeError(`choices(): "ttl" is the ${typeof ttl} ${ttl}; give a number of milliseconds, 0 or more.`)
  }
  if (typeof values === 'function') return loaded(values, match, ttl, onError)
  const index = atOnce(buildIndex(values, match))
  return (typed, filled) => index.search(typed, filled)
}

function loaded(
  loader: Loader,
  match: Match,
  ttl: number,
  onError: ChoicesOptions['onError'],
): Source<Completion | Promise<Completion>> {
  let index: Index | undefined
  let loading: Promise<Index> | undefined
  let staleAt = 0

  async function build(): Promise<Index> {
    index = await inSlices(buildIndex(await loader(), match))
    return index
  }

  function load(): Promise<Index> {
    loading ??= build().finally(() => {
      loading = undefined
      // After a failure too, so that a database in trouble is not asked again at every keystroke.
      staleAt = Date.now() + ttl
    })
    return loading
  }

  function report(error: unknown, caller: Caller | undefined): void {
    if (onError) onError(error)
    else if (caller) caller.report(error)
    else console.error('choices(): a refresh failed, so the old values stay in use.', error)
  }

  return (typed, filled, caller) => {
    if (!index) return load().then((first) => first.search(typed, filled))
    if (!loading && Date.now() >= staleAt) {
      load()
        .catch((error) => report(error, caller))
        .catch(console.error)
    }
    return index.search(typed, filled)
  }
}

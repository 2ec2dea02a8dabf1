import type { Principal } from '../protocol/principal.ts'
import { type Awaitable, andThen } from '../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import type { Filled } from './conditions.ts'
import { type Choice, kindOf, type Matches, type Resolution, type Suggestion } from './entries.ts'
import { GivenList } from './lists/given-list.ts'
import { KeyedLists } from './lists/keyed-lists.ts'
import { adding, deleting, type Lists, type Report } from './lists/lists.ts'
import { LoadedList } from './lists/loaded-list.ts'
import { checkMatchMode, type Match } from './match-modes.ts'

export type { Choice, Matches, Resolution, Suggestion, TitledValue } from './entries.ts'
export type { Match }

/** The part of a request's `ex` that a list may be chosen by. */
export interface ChoicesCaller {
  readonly principal: Principal | undefined
  readonly context: unknown
  report(error: unknown): void
}

/** How `choices` matches, and how it keeps loaded values fresh. */
export interface ChoicesOptions {
  /**
   * `'prefix'` (the default), `'word'` (also the start of any word), `'anywhere'`, or `'fuzzy'` (also words in any
   * order, abbreviations and typos).
   */
  match?: Match | undefined
  /** Makes the server refuse an argument that is not one of the values on offer. Default: `false`. */
  strict?: boolean | undefined
  /** Milliseconds after which a request has the loader called again, in the background. Default: never. */
  ttl?: number | undefined
  /** Gets the error of a failed refresh. Default: the registry's `onError`, or the console outside a registry. */
  onError?: ((error: unknown) => void) | undefined
}

/** The options of a source that has one list for each tenant, repository or the like. */
export interface KeyedChoicesOptions<Ex = ChoicesCaller> extends ChoicesOptions {
  /** Names the list that serves a request. The loader gets this key. For `undefined`, nothing is on offer. */
  key: (filled: Filled, ex: Ex) => string | undefined
  /** The memory that the lists may hold between them. The least recently used are dropped. Default: 256 MiB. */
  maxBytes?: number | undefined
}

/** A completion source whose list can change. `key` names one list of a source that has the `key` option. */
export interface Choices<Answer = Awaitable<Matches>, Ex = Pick<ChoicesCaller, 'report'>> {
  (typed: string, filled?: Filled, ex?: Ex): Answer
  /** Adds entries at the end. Each replaces any entry that has the same `value` and the same `when`. */
  add(entries: Iterable<Choice>, key?: string): void
  /** Removes every entry of these values. With no `key`, it removes them from every list. */
  delete(values: Iterable<string>, key?: string): void
  /** Reads the list again, or with no `key` every list. Requests wait for a loader. If it fails, the old values stay. */
  refresh(key?: string): Promise<void>
  /** Whether the server must `resolve` an argument before the handler gets it. */
  readonly strict: boolean
  /** The one value on offer that `text` is, or whose value, alias or title it equals once folded. */
  resolve(text: string, filled?: Filled, ex?: Ex): Awaitable<Resolution>
}

type Loaded<Entry> = Iterable<Entry> | PromiseLike<Iterable<Entry>>
/** A list with no titles and no descriptions answers with strings. */
type MatchesOf<Entry> = Matches<unknown extends Entry ? string : SuggestionOf<Entry>>
type SuggestionOf<Entry> = Entry extends string
  ? string
  : keyof Entry & ('title' | 'description') extends never
    ? string
    : Suggestion

const OPTIONS: OptionNames<KeyedChoicesOptions> = {
  match: true,
  strict: true,
  ttl: true,
  onError: true,
  key: true,
  maxBytes: true,
}

/**
 * A completion source backed by an index of `values`: a list, or a function that loads one on first use. It answers
 * with the best 100 matches and their total, and without a promise once the values are there.
 *
 * @example
 * const city = choices(['New York', 'São Paulo'], { match: 'fuzzy' })
 * city('york new').values // ['New York']
 *
 * const branch = choices((repo) => listBranches(repo), { key: (filled) => filled.repo, ttl: 60_000 })
 */
export function choices<Entry extends Choice>(
  values: Iterable<Entry>,
  options?: ChoicesOptions,
): Choices<MatchesOf<Entry>>
export function choices<Entry extends Choice, Ex = ChoicesCaller>(
  load: (key: string) => Loaded<Entry>,
  options: KeyedChoicesOptions<Ex>,
): Choices<Awaitable<MatchesOf<Entry>>, Ex>
export function choices<Entry extends Choice>(
  values: Iterable<Entry> | (() => Loaded<Entry>),
  options?: ChoicesOptions,
): Choices<Awaitable<MatchesOf<Entry>>>
export function choices(
  values: Iterable<Choice> | ((key: string) => Loaded<Choice>),
  options: Partial<KeyedChoicesOptions> = {},
): Choices<Awaitable<Matches>, ChoicesCaller> {
  checkChoicesOptions(options, typeof values === 'function')
  const { match = 'prefix', strict = false, ttl = Number.POSITIVE_INFINITY, maxBytes = 256 * 2 ** 20 } = options
  const { key, onError } = options
  const indexing = { match, strict }

  const report: Report = (error, ex) => {
    if (onError) onError(error)
    else if (ex) ex.report(error)
    else console.error('choices(): a refresh failed, so the old values stay in use.', error)
  }

  function createLists(): Lists<ChoicesCaller> {
    if (typeof values !== 'function') return new GivenList(values, indexing)
    const loading = { indexing, ttl, report }
    return key
      ? new KeyedLists(values, key, maxBytes, loading)
      : new LoadedList(values as () => Loaded<Choice>, loading)
  }

  function checkKey(method: string, given: string | undefined): string | undefined {
    if (given === undefined || (key && typeof given === 'string')) return given
    const fault = key ? `must be a string, not ${kindOf(given)}` : 'is only for a source that has the "key" option'
    throw new TypeError(`choices().${method}(): a key ${fault}.`)
  }

  const lists = createLists()
  const source = (typed: string, filled?: Filled, ex?: ChoicesCaller) =>
    andThen(lists.indexFor(filled, ex), (index) => index.search(typed, filled))

  return Object.assign(source, {
    strict,
    add: (entries: Iterable<Choice>, key?: string) => lists.change(adding(entries), checkKey('add', key)),
    delete: (values: Iterable<string>, key?: string) => lists.change(deleting(values), checkKey('delete', key)),
    refresh: (key?: string) => lists.refresh(checkKey('refresh', key)),
    resolve: (text: string, filled?: Filled, ex?: ChoicesCaller) =>
      andThen(lists.indexFor(filled, ex), (index) => index.resolve(text, filled)),
  })
}

function checkChoicesOptions(options: Partial<KeyedChoicesOptions>, hasLoader: boolean): void {
  checkOptions('choices()', options, OPTIONS)
  const { match = 'prefix', strict = false, key } = options
  checkMatchMode('choices()', match)
  if (typeof strict !== 'boolean') throw new TypeError(`choices(): "strict" is ${kindOf(strict)}; give true or false.`)
  for (const [name, unit] of [['ttl', 'milliseconds'] as const, ['maxBytes', 'bytes'] as const]) {
    const amount = options[name]
    if (amount === undefined || (typeof amount === 'number' && amount >= 0)) continue
    throw new TypeError(`choices(): "${name}" is the ${typeof amount} ${amount}; give a number of ${unit}, 0 or more.`)
  }
  if (key !== undefined && !(typeof key === 'function' && hasLoader)) {
    throw new TypeError('choices(): "key" must be a function, and the values a function that loads the list for a key.')
  }
}

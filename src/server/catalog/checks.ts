// The checks that every declaration goes through, so that a mistake throws where it is written.
import { readJson, writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Described } from '../../protocol/types.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import type { Access, CacheOptions, ItemOptions } from './declarations.ts'

export const ACCESS_OPTIONS: OptionNames<Access> = { visible: true, scopes: true }

export const ITEM_OPTIONS: OptionNames<ItemOptions> = {
  ...ACCESS_OPTIONS,
  title: true,
  description: true,
  icons: true,
  _meta: true,
  statelessAnswers: true,
  timeoutMs: true,
}

const CACHE_OPTIONS: OptionNames<CacheOptions> = { ttlMs: true, scope: true }

/** Checks the three arguments that every declaration takes, and gives the words that name it in errors. */
export function checkDeclaration(
  kind: string,
  key: string,
  options: ItemOptions,
  handler: unknown,
  known: Readonly<Record<string, true>>,
): string {
  if (typeof key !== 'string' || key === '') throw new TypeError(`A ${kind} needs a name or URI as its first argument.`)
  const where = `${kind} "${key}"`
  if (!isObject(options) || typeof handler !== 'function') {
    throw new TypeError(`${where}: declare it as ${kind}("${key}", options, handler). The options may be {}.`)
  }
  if ('inputSchema' in options || 'argsSchema' in options || 'outputSchema' in options) {
    throw new TypeError(`${where}: schemas go in the options "input" and "output".`)
  }
  checkOptions(where, options, known)
  checkAccess(options, where)
  checkTimeout(options.timeoutMs, where)
  return where
}

/** Throws a `TypeError` for a `visible` or `scopes` of the wrong kind. `where` names the declaration. */
export function checkAccess({ visible, scopes }: Access, where: string): void {
  if (visible !== undefined && typeof visible !== 'function') {
    throw new TypeError(`${where}: "visible" must be a function of the principal.`)
  }
  if (scopes !== undefined && !(Array.isArray(scopes) && scopes.every(isScope))) {
    throw new TypeError(`${where}: "scopes" must be an array of names without spaces, quotes or backslashes.`)
  }
}

function isScope(scope: unknown): boolean {
  return typeof scope === 'string' && /^[!#-[\]-~]+$/.test(scope)
}

export function checkTimeout(timeoutMs: unknown, where: string): void {
  if (timeoutMs === undefined || (typeof timeoutMs === 'number' && timeoutMs > 0 && timeoutMs <= LONGEST_TIMER_MS))
    return
  throw new TypeError(`${where}: "timeoutMs" must be a number of milliseconds, above zero and within 24 days.`)
}

export function checkCache(cache: CacheOptions | undefined, where: string): void {
  if (cache === undefined) return
  checkOptions(`${where}: cache`, cache, CACHE_OPTIONS)
  const { ttlMs, scope = 'private' } = cache
  if (!Number.isSafeInteger(ttlMs) || ttlMs < 0 || (scope !== 'private' && scope !== 'public')) {
    throw new TypeError(`${where}: "cache" takes a whole ttlMs of zero or more, and a scope of public or private.`)
  }
}

/** Hosts hand a tool's name to a model's API, which refuses every tool of a request if one name is unusual. */
export function checkToolName(name: string): void {
  if (/^[\w.-]{1,128}$/.test(name)) return
  throw new TypeError(
    `tool "${name}": a tool's name is 1 to 128 ASCII letters, digits, "_", "-" and ".". Put other text in "title".`,
  )
}

/** The display fields of a declaration. They are copied, because an entry is frozen and the author's objects are not. */
export function describedBy<Annotations>(
  { title, description, icons, _meta, annotations }: Described & { annotations?: Annotations | undefined },
  where: string,
): Described & { annotations: Annotations | undefined } {
  const described = { title, description, icons, _meta, annotations }
  if ((icons ?? _meta ?? annotations) === undefined) return described
  return naming(where, () => readJson(writeJson(described)) as typeof described)
}

/** Runs a step of a declaration, and says in any error which declaration it was. */
export function naming<T>(where: string, step: () => T): T {
  try {
    return step()
  } catch (cause) {
    throw new TypeError(`${where}: ${(cause as Error).message}`, { cause })
  }
}

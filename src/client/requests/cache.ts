import { writeJson } from '../../protocol/json.ts'
import type { JsonRpcNotification } from '../../protocol/messages.ts'
import { FILTERED_NOTIFICATIONS, type Fields } from '../../protocol/types.ts'

/** The characters of JSON that are kept, and what each entry is charged beyond its own. */
const CAPACITY = 16 * 1024 * 1024
const ENTRY_COST = 256

const { toolsListChanged, promptsListChanged, resourcesListChanged, resourceSubscriptions } = FILTERED_NOTIFICATIONS

/** The methods whose results may be kept, each with the notification that makes them stale. */
const STALE_ON: ReadonlyMap<string, string> = new Map([
  ['tools/list', toolsListChanged],
  ['prompts/list', promptsListChanged],
  ['resources/list', resourcesListChanged],
  ['resources/templates/list', resourcesListChanged],
  ['resources/read', resourceSubscriptions],
])

export interface Entry {
  /** Kept as text, so that one caller's edits never reach another. */
  json: string
  expiresAt: number
  staleOn: string | undefined
  uri: unknown
  /** The credentials that a private result was fetched with. */
  owner: string | undefined
}

/** Results that the server allowed to be kept for their `ttlMs`. The oldest go first when it is full. */
export class ResultCache {
  /** Rises with each change, so that a result which was under way at the time is not kept. */
  epoch = 0
  readonly #entries = new Map<string, Entry>()
  #size = 0

  keyOf(method: string, params: Fields): string | undefined {
    const isRetry = 'inputResponses' in params || 'requestState' in params
    return STALE_ON.has(method) && !isRetry ? `${method} ${writeJson({ ...params, _meta: undefined })}` : undefined
  }

  get(key: string): Entry | undefined {
    const entry = this.#entries.get(key)
    return entry && entry.expiresAt > performance.now() ? entry : undefined
  }

  set(key: string, method: string, params: Fields, result: Fields, credentials: object | undefined): void {
    this.#delete(key)
    const { ttlMs, cacheScope } = result
    if (typeof ttlMs !== 'number' || ttlMs <= 0) return
    const json = writeJson(result)
    const owner = cacheScope === 'public' ? undefined : JSON.stringify(credentials)
    const expiresAt = performance.now() + ttlMs
    this.#entries.set(key, { json, expiresAt, staleOn: STALE_ON.get(method), uri: params.uri, owner })
    this.#size += key.length + json.length + ENTRY_COST
    for (const oldest of this.#entries.keys()) {
      if (this.#size <= CAPACITY) break
      this.#delete(oldest)
    }
  }

  invalidate({ method, params }: JsonRpcNotification): void {
    this.epoch++
    for (const [key, { staleOn, uri }] of this.#entries) {
      const isRead = staleOn === resourceSubscriptions
      // A resource that left the list can no longer be read.
      const isStale = isRead
        ? method === resourcesListChanged || (method === staleOn && covers(uri, params?.uri))
        : method === staleOn
      if (isStale) this.#delete(key)
    }
  }

  clear(): void {
    this.epoch++
    this.#entries.clear()
    this.#size = 0
  }

  #delete(key: string): void {
    const entry = this.#entries.get(key)
    if (!entry) return
    this.#entries.delete(key)
    this.#size -= key.length + entry.json.length + ENTRY_COST
  }
}

/** Whether an update of `updated` concerns `uri`: a server may name a part of the resource that is watched. */
export function covers(uri: unknown, updated: unknown): boolean {
  if (typeof uri !== 'string' || typeof updated !== 'string' || !updated.startsWith(uri)) return false
  return uri === updated || uri.endsWith('/') || '/?#'.includes(updated[uri.length] as string)
}

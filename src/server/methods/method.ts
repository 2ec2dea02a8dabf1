import { invalidParams, quote } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Call } from '../call.ts'
import { type ItemCapability, requireScopes, type Shelf } from '../catalog/catalog.ts'
import type { Access } from '../catalog/declarations.ts'
import type { Item } from '../catalog/item.ts'

/** One row of the dispatch table. `run` works in the modern model, whatever the revision. */
export interface Method {
  /** Left out: both eras have it. */
  readonly era?: 'modern' | 'legacy'
  /** The method exists only once something of this kind is declared. */
  readonly capability?: ItemCapability
  /** The method exists only for callers to whom this makes it visible. */
  readonly access?: Access
  /** It runs none of the author's handlers, and so needs no `context` of its own. */
  readonly builtIn?: boolean
  /** Its modern results carry cache hints. */
  readonly cacheable?: boolean
  /** The parameter that the `Mcp-Name` header repeats. */
  readonly nameParam?: string
  /** The item that a request is for. Only methods that have one may ask questions. */
  target?(params: Fields, call: Call): Item
  run(params: Fields, call: Call): Awaitable<object>
  /** Rewrites a result with only what a legacy revision defines. */
  downgrade?(result: never, revision: Revision): object
}

export function stringParam(params: Fields, name: string, path = name): string {
  const value = params[name]
  if (typeof value !== 'string') throw invalidParams(`params.${path} must be a string.`)
  return value
}

/** An object that may be left out or null, which is the same as empty. */
export function objectParam(params: Fields, name: string, path = name): Fields {
  const value = params[name] ?? {}
  if (!isObject(value)) throw invalidParams(`params.${path} must be an object.`)
  return value
}

/** The tool or prompt of this name, if the caller may use it. A hidden one is as unknown as an absent one. */
export function usable<T extends Item>(kind: string, shelf: Shelf<T>, name: string, call: Call): T {
  const item = call.core.catalog.find(shelf, name, call.principal)
  if (!item) throw invalidParams(`Unknown ${kind} ${quote(name)}.`)
  requireScopes(item.options, call.principal)
  return item
}

// The one place that decides who may see and use an item, whatever provided it. Hidden is the same as unknown.
import { ErrorCode, ProtocolError } from '../../protocol/errors.ts'
import { adopt, andThen } from '../../runtime/awaitable.ts'
import type { Access } from './declarations.ts'
import { perItem, perList } from './lists.ts'
import type { Item, Provider, Viewer } from './provider.ts'

/** Asks an author's predicate, and takes a failure or a promise as a no. `name` is its option, for the report. */
export function holds<T>(
  name: string,
  predicate: (value: T) => unknown,
  value: T,
  viewer: Pick<Viewer, 'report'>,
): boolean {
  try {
    const answer = adopt(predicate(value))
    if (!(answer instanceof Promise)) return Boolean(answer)
    answer.catch((error) => viewer.report(error))
    throw new TypeError(`"${name}" must answer at once, not with a promise. Put what it needs on the principal.`)
  } catch (error) {
    viewer.report(error)
    return false
  }
}

export function sees({ visible }: Access, viewer: Viewer): boolean {
  return !visible || holds('visible', visible, viewer.principal, viewer)
}

function hasScopes({ scopes }: Access, viewer: Pick<Viewer, 'principal'>): boolean {
  if (!scopes) return true
  const held = viewer.principal?.scopes
  return Array.isArray(held) && scopes.every((scope) => held.includes(scope))
}

export function mayUse(access: Access, viewer: Viewer): boolean {
  return sees(access, viewer) && hasScopes(access, viewer)
}

/** A caller, or the exchange of their request, which keeps count of the scopes that the request has needed. */
interface ScopeHolder extends Pick<Viewer, 'principal'> {
  noteScopes?(scopes: readonly string[]): void
}

export function requireScopes(access: Access, viewer: ScopeHolder): void {
  const { scopes } = access
  if (scopes) viewer.noteScopes?.(scopes)
  if (hasScopes(access, viewer)) return
  throw new ProtocolError(ErrorCode.InsufficientScope, `insufficient_scope: this needs "${scopes?.join(' ')}".`, {
    data: { error: 'insufficient_scope', scopes },
    status: 403,
  })
}

/** The access of something that lies behind both rules. */
export function bothOf(outer: Access, inner: Access): Access {
  const [first, second] = [outer.visible, inner.visible]
  const scopes =
    outer.scopes && inner.scopes ? [...new Set([...outer.scopes, ...inner.scopes])] : (outer.scopes ?? inner.scopes)
  if (!first || !second) return { visible: first ?? second, scopes }
  const visible: Access['visible'] = (principal) => {
    const answer = adopt(first(principal))
    // A promise is passed on, to be refused as any other would be.
    return answer && !(answer instanceof Promise) ? second(principal) : answer
  }
  return { visible, scopes }
}

/** A provider as a transform gets it: hidden items are absent, and the others refuse a caller who lacks their scopes. */
export function restricted(provider: Provider): Provider {
  const withScopes = perItem(requiringScopes)
  const guarded = (item: Item): Item => (item.scopes ? withScopes(item) : item)
  const prepare = perList((items: readonly Item[]) => ({
    items: Object.freeze(items.map(guarded)),
    varies: items.some(({ visible }) => visible),
  }))
  return {
    list: (kind, ex) =>
      andThen(adopt(provider.list(kind, ex)), (all) => {
        const { items, varies } = prepare(all)
        return varies ? items.filter((item) => sees(item, ex)) : items
      }),
    find: (kind, key, ex) =>
      andThen(adopt(provider.find(kind, key, ex)), (item) => (item && sees(item, ex) ? guarded(item) : undefined)),
    watch: (changed) => provider.watch?.(changed) ?? (() => undefined),
  }
}

function requiringScopes(item: Item): Item {
  const admitted = (viewer: Viewer): Item => {
    requireScopes(item, viewer)
    return item
  }
  return {
    ...item,
    run: (args, ex) => admitted(ex).run(args, ex),
    complete: item.complete && ((params, ex) => (admitted(ex).complete as NonNullable<Item['complete']>)(params, ex)),
  }
}

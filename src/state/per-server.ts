// Several servers may share one store or hub, each with a part of its own. The way to a part is kept beside the store
// and not on it, so that a wrapper which passes all methods through cannot be asked for a part that bypasses it.

const dividers = new WeakMap<object, (server: string) => unknown>()

/** Has `partFor` give each server its own part of `whole`, and returns `whole`. */
export function divided<Shared extends object>(whole: Shared, partOf: (server: string) => Shared): Shared {
  dividers.set(whole, partOf)
  return whole
}

/** What the server of this name is to use. A store or hub that is not divided is used as it is. */
export function partFor<Shared extends object>(server: string, whole: Shared): Shared {
  return (dividers.get(whole)?.(server) as Shared | undefined) ?? whole
}

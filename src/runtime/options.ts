// A misspelt option would otherwise be ignored, and some options are what keeps a tool closed.
import { nearestFirst } from './nearest.ts'

/** The names of all of a type's options. The compiler rejects a table that lacks one, or has one too many. */
export type OptionNames<Options> = Readonly<Record<keyof Options, true>>

/** Throws a `TypeError` for an option that is not in `known`, naming the nearest one that is. */
export function checkOptions(where: string, options: unknown, known: object): void {
  if (options === undefined) return
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new TypeError(`${where}: the options must be an object.`)
  }
  for (const name in options) {
    if (Object.hasOwn(known, name)) continue
    const names = Object.keys(known)
    const [nearest] = nearestFirst(name, names)
    const advice = nearest ? `Did you mean "${nearest}"? The options are ${names.join(', ')}.` : 'It takes none.'
    throw new TypeError(`${where}: there is no option "${name}". ${advice}`)
  }
}

// A misspelt option would otherwise be ignored, and some options are what keeps a tool closed.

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
    const [nearest] = names.toSorted((one, other) => distance(name, one) - distance(name, other))
    const advice = nearest ? `Did you mean "${nearest}"? The options are ${names.join(', ')}.` : 'It takes none.'
    throw new TypeError(`${where}: there is no option "${name}". ${advice}`)
  }
}

/** A name that was cut short, or goes on too long, is nearer than its count of edits says. */
function distance(given: string, known: string): number {
  const [one, other] = [given.toLowerCase(), known.toLowerCase()]
  const edits = editsBetween(one, other)
  return one.startsWith(other) || other.startsWith(one) ? edits / 4 : edits
}

/** The Levenshtein distance. */
function editsBetween(one: string, other: string): number {
  const letters = [...other]
  let row = [0, ...letters.map((_, place) => place + 1)]
  for (const letter of one) {
    const next = [(row[0] as number) + 1]
    for (const [place, against] of letters.entries()) {
      const replaced = (row[place] as number) + (letter === against ? 0 : 1)
      next.push(Math.min(replaced, (row[place + 1] as number) + 1, (next[place] as number) + 1))
    }
    row = next
  }
  return row.at(-1) as number
}

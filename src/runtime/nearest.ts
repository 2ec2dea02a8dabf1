const COMPARED_CHARS = 48
/** What each character of an option costs that stands before or after the typed text. */
const SURROUNDING = 0.2

/** The options in the order of their likeness to what was typed, for a message that says what may have been meant. */
export function nearestFirst<Option>(typed: unknown, options: readonly Option[]): Option[] {
  const text = comparable(typed)
  return options
    .map((option) => ({ option, distance: distance(text, comparable(option)) }))
    .sort((one, other) => one.distance - other.distance)
    .map(({ option }) => option)
}

function comparable(value: unknown): string {
  return String(value).slice(0, COMPARED_CHARS).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase()
}

/** Edit distance, except that what an option has before and after the typed text costs little: `york` is near `New York`. */
function distance(typed: string, option: string): number {
  const row = Array.from({ length: option.length + 1 }, (_, index) => index * SURROUNDING)
  for (let i = 0; i < typed.length; i++) {
    const insertion = i === typed.length - 1 ? SURROUNDING / 2 : 1
    let diagonal = row[0] as number
    row[0] = i + 1
    for (let j = 0; j < option.length; j++) {
      const replaced = diagonal + (typed[i] === option[j] ? 0 : 1)
      diagonal = row[j + 1] as number
      row[j + 1] = Math.min(replaced, (row[j] as number) + insertion, diagonal + 1)
    }
  }
  return row[option.length] as number
}

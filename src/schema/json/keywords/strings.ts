import { format as LIBRARY_FORMATS, ucs2length } from '@cfworker/json-schema'
import { fault, type Keyword, type Run, rule, sizeRule } from '../check.ts'
import { compilePattern } from '../pattern/pattern.ts'

const CHARACTERS_PER_STEP = 4
const WEB_URL = /^(?:https?|ftp):\/\/[^\s/?#]{1,2000}(?:[/?#]\S*)?$/i

/** The library's formats, with limits on those whose time is not linear in the text. */
const FORMATS = new Map<unknown, (text: string) => boolean>([
  ...Object.entries(LIBRARY_FORMATS),
  ['url', (text) => WEB_URL.test(text) && URL.canParse(text)],
  limited('regex', 10_000),
  limited('idn-hostname', 1000),
  limited('idn-email', 1000),
])

function limited(name: string, longest: number): [string, (text: string) => boolean] {
  return [name, (text) => text.length <= longest && LIBRARY_FORMATS[name]?.(text) === true]
}

function lengthOf(text: string, { budget }: Run): number {
  budget.spend(text.length / CHARACTERS_PER_STEP)
  return ucs2length(text)
}

const format: Keyword<string> = (schema) => {
  const fits = FORMATS.get(schema.format)
  if (!fits) return undefined
  const faults = fault(`must have the format "${schema.format}"`)
  return (text, run) => {
    run.hasIgnoredFormat ||= run.ignoresFormats
    if (run.ignoresFormats) return undefined
    run.budget.spend(text.length / CHARACTERS_PER_STEP)
    return fits(text) ? undefined : faults
  }
}

const pattern: Keyword<string> = ({ pattern: source }) => {
  if (typeof source !== 'string') return undefined
  const matches = compilePattern(source)
  return rule((text, { budget }) => matches(text, budget), `must match the pattern ${source}`)
}

/** The cheapest come first, so that a text of the wrong length never reaches a pattern. */
export const STRING_KEYWORDS: Keyword<string>[] = [
  ({ minLength, maxLength }) => sizeRule(minLength, maxLength, 'character', lengthOf),
  format,
  pattern,
]

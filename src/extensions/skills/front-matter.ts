import { parse } from 'yaml'
import type { Fields } from '../../index.ts'

/** Line breaks as every other system writes them, and no byte order mark. */
export function withPlainLines(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
}

/** The front matter of a SKILL.md, as JSON would carry it. What it throws completes a sentence about the file. */
export function frontMatterOf(text: string): Fields {
  const lines = withPlainLines(text).split('\n')
  const isFence = (line: string): boolean => line.trimEnd() === '---'
  if (!isFence(lines[0] as string)) throw new Error('its first line must be "---", followed by YAML front matter.')
  const end = lines.findIndex((line, at) => at > 0 && isFence(line))
  if (end < 0) throw new Error('its front matter has no closing "---" line.')
  // The opening line is YAML too, and keeping it makes the parser's line numbers those of the file.
  const yaml = `${lines.slice(0, end).join('\n')}\n`
  let fields: unknown
  try {
    fields = JSON.parse(JSON.stringify(parse(yaml, { logLevel: 'error' })))
  } catch (cause) {
    const problem = (cause as Error).message.trimEnd()
    throw new Error(`its front matter is not valid YAML. ${adviceFor(yaml)} ${problem}`, { cause })
  }
  if (typeof fields === 'object' && fields !== null && !Array.isArray(fields)) return fields as Fields
  throw new Error(
    `its front matter must be lines of "key: value", with at least "name" and "description". ${adviceFor(yaml)}`,
  )
}

/** Text pasted from a web page has no-break spaces, and then the parser points at a line that looks right. */
function adviceFor(yaml: string): string {
  return yaml.includes('\u00a0') ? 'Replace its no-break spaces with plain ones.' : 'Quote any value that holds ": ".'
}

import { type Fields, readJson, writeJson } from '../../index.ts'

/** A SKILL.md in two parts, which joined give the whole. */
export interface Parts {
  /** The front matter with its opening line, which is YAML too and makes the parser's line numbers those of the file. */
  readonly yaml: string
  /** From the closing line on. */
  readonly rest: string
}

/** Line breaks as every other system writes them, and no byte order mark. */
export function withPlainLines(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
}

/** What this throws, like the functions below, completes a sentence about the file. */
export function partsOf(text: string): Parts {
  const lines = withPlainLines(text).split('\n')
  const isFence = (line: string): boolean => line.trimEnd() === '---'
  if (!isFence(lines[0] as string)) throw new Error('its first line must be "---", followed by YAML front matter.')
  const end = lines.findIndex((line, at) => at > 0 && isFence(line))
  if (end < 0) throw new Error('its front matter has no closing "---" line.')
  return { yaml: `${lines.slice(0, end).join('\n')}\n`, rest: lines.slice(end).join('\n') }
}

/** The fields of front matter, as JSON would carry them. */
export async function fieldsOf(yaml: string): Promise<Fields> {
  const { parse } = await import('yaml')
  let fields: unknown
  try {
    fields = readJson(writeJson(parse(yaml, { logLevel: 'error', intAsBigInt: true })))
  } catch (cause) {
    throw new Error(`its front matter is not valid YAML. ${(cause as Error).message.trimEnd()}`, { cause })
  }
  if (typeof fields === 'object' && fields !== null && !Array.isArray(fields)) return fields as Fields
  throw new Error('its front matter must be lines of "key: value", with at least "name" and "description".')
}

/** Front matter with these fields set, and the others as they were written. */
export async function withFields(yaml: string, fields: Fields): Promise<string> {
  const document = (await import('yaml')).parseDocument(yaml, { intAsBigInt: true })
  for (const [key, value] of Object.entries(fields)) document.set(key, value)
  return document.toString({ lineWidth: 0 })
}

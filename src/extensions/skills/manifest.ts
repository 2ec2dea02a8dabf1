// Reads a SKILL.md as people write it. What has only one meaning is mended, so that hosts get a file that is valid.
import type { Fields } from '../../index.ts'
import { fieldsOf, partsOf, withFields, withPlainLines } from './front-matter.ts'
import type { FrontMatter } from './skill.ts'

const MAX_DESCRIPTION = 1024
const NAME = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/
/** Text from a web page or a word processor has these where YAML needs a plain space, or nothing. */
const ODD_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g
const ZERO_WIDTH = /[\u200b\u2060\ufeff]/g
/** Such a character in the indentation, beside the key or at the end of a line. Within a value it is only text. */
const ODD_IN_SYNTAX = /^ *(- *|[\w-]+(: *)?)?[^\S \t\n]|^ *([\w-]+(: *)?)?[\u200b\u2060]|([^\S \t\n]|[\u200b\u2060])$/m
const KEY_AND_VALUE = /^( *[\w-]+) *: *(\S.*)$/s

export interface Manifest {
  /** The file as it is served. */
  readonly text: string
  readonly frontmatter: FrontMatter
  /** What was wrong and what was done about it. Each completes a sentence about the file. */
  readonly mended: string[]
}

/** Throws if the file cannot be mended, with a message that completes a sentence about it. */
export async function readManifest(saved: string, folderName: string): Promise<Manifest> {
  const mended: string[] = []
  const plain = withPlainLines(saved)
  if (plain !== plain.trimStart()) mended.push('the blank space before its front matter is removed')
  const parts = partsOf(plain.trimStart())
  let { yaml } = parts
  if (ODD_IN_SYNTAX.test(yaml)) {
    yaml = yaml.replace(ODD_SPACES, ' ').replace(ZERO_WIDTH, '')
    mended.push('the no-break or invisible spaces in its front matter are replaced')
  }
  const fields = await fieldsOf(yaml).catch(async (error) => {
    yaml = await withValuesQuoted(yaml.replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length)))
    mended.push('its front matter is not valid YAML, and is served with values quoted and spaces for tabs')
    // The first error has the line numbers of the file as it was saved.
    return fieldsOf(yaml).catch(() => Promise.reject(error))
  })

  const changes: Fields = {}
  const name = nameOf(fields.name, folderName)
  if (name !== fields.name) {
    changes.name = name
    mended.push(`its "name" must be its folder's, in lower case, and is served as "${name}"`)
  }
  const { description } = fields
  if (typeof description !== 'string' || description.trim() === '') {
    throw new Error(`its "description" must be text of 1 to ${MAX_DESCRIPTION} characters.`)
  }
  const characters = [...description]
  if (characters.length > MAX_DESCRIPTION) {
    changes.description = `${characters.slice(0, MAX_DESCRIPTION - 1).join('')}…`
    mended.push(`its "description" has ${characters.length} characters, and is cut to ${MAX_DESCRIPTION}`)
  }
  if (Object.keys(changes).length > 0) yaml = await withFields(yaml, changes)
  return { text: yaml + parts.rest, frontmatter: { ...fields, ...changes } as FrontMatter, mended }
}

/** The folder's name comes first, since no other skill beside it can have that. */
function nameOf(declared: unknown, folderName: string): string {
  const hyphenated = (text: string): string => (text.toLowerCase().match(/[\p{L}\d]+/gu) ?? []).join('-')
  const name = [folderName, hyphenated(typeof declared === 'string' ? declared : ''), hyphenated(folderName)].find(
    (candidate) => NAME.test(candidate),
  )
  if (name !== undefined) return name
  throw new Error('its "name" must be text: up to 64 lower-case letters and digits, with single hyphens between.')
}

/** Quotes the value of each `key: value` that is not YAML as it stands, such as one that holds ": ". */
async function withValuesQuoted(yaml: string): Promise<string> {
  const quoteIfInvalid = async (entry: string): Promise<string> => {
    const [, key, value] = KEY_AND_VALUE.exec(entry.trimEnd()) ?? []
    // An alias is invalid alone, but not beside its anchor.
    if (value === undefined || /^[|>&]|^\*[\w-]+$/.test(value)) return entry
    const lines = value.split('\n').map((line) => line.trim())
    return fieldsOf(entry).then(
      () => entry,
      () => `${key}: ${JSON.stringify(lines.join(' '))}\n`,
    )
  }
  // An entry is a line with the indented ones below it. Those under a bare key are entries of their own.
  const entries = yaml
    .split(/^(?=\S)/m)
    .flatMap((entry) => (/^[\w-]+: *\n +[\w-]+:/.test(entry) ? entry.split(/^/m) : entry))
  return (await Promise.all(entries.map(quoteIfInvalid))).join('')
}

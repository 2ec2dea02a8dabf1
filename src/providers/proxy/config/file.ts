import { readFile, realpath, stat } from 'node:fs/promises'
import { basename, dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Node, ParseError } from 'jsonc-parser'
import { isComment } from './servers.ts'

/** A host's config file, parsed. */
export interface ConfigFile {
  readonly value: unknown
  /** Its real path. */
  readonly path: string
  /** The project that it belongs to: its own folder, or the one above a host's folder such as `.vscode`. */
  readonly workspace: string
}

const LARGEST_BYTES = 16 * 1024 * 1024
const DEEPEST = 100

/** Reads JSON as editors save it: with comments, trailing commas or a byte order mark. */
export async function readConfigFile(given: string | URL): Promise<ConfigFile> {
  const jsonc = await import('jsonc-parser')
  const path = resolve(given instanceof URL ? fileURLToPath(given) : given)
  const { size } = await stat(path).catch((cause) => {
    throw new Error(`Cannot read ${given} (${cause.code}).`, { cause })
  })
  if (size > LARGEST_BYTES) throw new Error(`${given} is larger than 16 MiB, which no config file is.`)
  const text = new TextDecoder().decode(await readFile(path))
  if (text.includes('\0')) throw new SyntaxError(`${given} is not UTF-8 text. Save it as UTF-8.`)
  const mistake = (offset: number, what: string): SyntaxError => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/)
    return new SyntaxError(`${given}, line ${lines.length}, column ${(lines.at(-1) as string).length + 1}: ${what}.`)
  }

  // The parser recurses, so it is stopped before a file that nests without end can overflow the stack.
  const refuseIfDeep = (
    offset: number,
    _length: number,
    _line: number,
    _column: number,
    path: () => unknown[],
  ): void => {
    if (path().length >= DEEPEST) throw mistake(offset, `it nests deeper than ${DEEPEST} levels`)
  }
  jsonc.visit(text, { onObjectBegin: refuseIfDeep, onArrayBegin: refuseIfDeep }, { allowTrailingComma: true })
  const errors: ParseError[] = []
  const tree = jsonc.parseTree(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (error) throw mistake(error.offset, inWords(jsonc.printParseErrorCode(error.error)))
  const repeated = repeatedKey(tree as Node)
  if (repeated) throw mistake(repeated.offset, `"${repeated.value}" is given twice`)
  const folder = dirname(path)
  const workspace = /^\.(vscode|cursor|gemini|roo)$/.test(basename(folder)) ? dirname(folder) : folder
  return { value: jsonc.getNodeValue(tree as Node), path: await realpath(path), workspace }
}

/** `CommaExpected` becomes "comma expected". */
function inWords(code: string): string {
  const advice = code === 'InvalidEscapeCharacter' ? '. Write each backslash twice' : ''
  return code.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase() + advice
}

/** The later of two equal keys would silently replace a server. People repeat `"//"` as a comment. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<string>()
  for (const child of children) {
    const key = type === 'object' ? child.children?.[0] : undefined
    if (key && seen.has(key.value) && !isComment(key.value)) return key
    if (key) seen.add(key.value)
    const inner = repeatedKey(child)
    if (inner) return inner
  }
  return undefined
}

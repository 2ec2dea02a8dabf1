// Reads a document from an object, a file or a URL, in JSON or YAML.
import { readJson } from '../../../index.ts'
import { type Data, isObject } from './values.ts'

export interface Loaded {
  readonly document: Data
  /** Names the document in errors. It holds no query, since that may hold a key. */
  readonly label: string
  /** Where the document was fetched from, which its servers may be relative to. */
  readonly url: URL | undefined
}

/** Fetches a document's text, and says where it came from after any redirect. */
export type Download = (url: URL) => Promise<{ text: string; url: URL }>

/** The library's default of 100 refuses documents that share a few parameters among many operations. */
const MAX_YAML_ALIASES = 100_000

export async function load(source: string | URL | object, download: Download): Promise<Loaded> {
  if (typeof source !== 'string' && !(source instanceof URL)) return checked(source, 'the document', undefined)
  const location = typeof source === 'string' && /^(https?|file):\/\//i.test(source) ? new URL(source) : source
  const isRemote = location instanceof URL && location.protocol !== 'file:'
  const label = isRemote ? location.origin + location.pathname : String(location)
  let read: { document: unknown; url: URL | undefined }
  try {
    const { text, url } = isRemote ? await download(location) : await readLocal(location)
    read = { document: await parse(text, label), url }
  } catch (cause) {
    throw new Error(`openapi(): ${label} cannot be read. ${(cause as Error).message.trim()}`, { cause })
  }
  return checked(read.document, label, read.url)
}

/** Only the synchronous call keeps no buffer beside the text, which for a large document is a fifth of the peak memory. */
async function readLocal(file: string | URL): Promise<{ text: string; url: undefined }> {
  // The name is computed so that a bundler for a runtime without files passes it by.
  const fs = ['node', 'fs'].join(':')
  const { readFileSync }: typeof import('node:fs') = await import(/* @vite-ignore */ /* webpackIgnore: true */ fs)
  return { text: readFileSync(file, 'utf8').replace(/^\ufeff/, ''), url: undefined }
}

function checked(document: unknown, label: string, url: URL | undefined): Loaded {
  const refuse = (fault: string): never => {
    throw new TypeError(`openapi(): ${label} ${fault}`)
  }
  const version = isObject(document) ? (document.openapi ?? document.swagger) : undefined
  if (!isObject(document) || (typeof version !== 'string' && typeof version !== 'number')) {
    return refuse('is not an OpenAPI document: it has no version in "openapi" or "swagger" at its top.')
  }
  if (!(document.openapi ? /^3(\.|$)/ : /^2(\.|$)/).test(String(version))) {
    refuse(`has the version ${version}. Those that are read are "swagger": "2.0", and "openapi": "3.0" and "3.1".`)
  }
  if (!isObject(document.paths ?? {})) refuse('has a "paths" that is not an object.')
  return { document, label, url }
}

function parse(text: string, label: string): unknown {
  const isJson = /\.json$/i.test(label) || /^\s*\{\s*"/.test(text.slice(0, 1000))
  if (!isJson) return parseYaml(text)
  try {
    return readJson(text)
  } catch (cause) {
    throw new SyntaxError(`It is not valid JSON${placeIn(text, (cause as Error).message)}: ${(cause as Error).message}`)
  }
}

/** The engine gives a fault's offset, or else the text around it, which starts ten characters before. */
function placeIn(text: string, message: string): string {
  const [, position] = /position (\d+)/.exec(message) ?? []
  const [, around] = /\.\.\."(.*)"(?:\.\.\.)? is not valid JSON/s.exec(message) ?? []
  const offset = around ? text.indexOf(around) + 10 : /end of JSON/.test(message) ? text.length : Number(position)
  if (Number.isNaN(offset)) return ''
  const lines = text.slice(0, offset).split('\n')
  return ` at line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`
}

async function parseYaml(text: string): Promise<unknown> {
  const { parseDocument, visit } = await import('yaml')
  // YAML counts a lone carriage return as a line break, and the library does not.
  const lines = text.replace(/\r(?!\n)/g, '\n')
  const parsed = parseDocument(lines, { intAsBigInt: true, merge: true, schema: 'core', logLevel: 'error' })
  if (parsed.errors[0]) throw new SyntaxError(`It is not valid YAML: ${parsed.errors[0].message}`)
  visit(parsed, {
    Scalar(_key, scalar): void {
      const isSmall = typeof scalar.value === 'bigint' && Number.isSafeInteger(Number(scalar.value))
      if (isSmall) scalar.value = Number(scalar.value)
    },
  })
  return parsed.toJS({ maxAliasCount: MAX_YAML_ALIASES })
}

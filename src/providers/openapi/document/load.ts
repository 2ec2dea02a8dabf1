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
    const { message } = cause as Error
    throw new SyntaxError(`It is not valid JSON${placeOf(text, offsetIn(text, message))}: ${message}`)
  }
}

/** The engine gives a fault's offset, or else the text around it, which starts ten characters before. */
function offsetIn(text: string, message: string): number {
  const [, position] = /position (\d+)/.exec(message) ?? []
  const [, around] = /\.\.\."(.*)"(?:\.\.\.)? is not valid JSON/s.exec(message) ?? []
  return around ? text.indexOf(around) + 10 : /end of JSON/.test(message) ? text.length : Number(position)
}

function placeOf(text: string, offset = Number.NaN): string {
  if (Number.isNaN(offset)) return ''
  const lines = text.slice(0, offset).split('\n')
  return ` at line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`
}

async function parseYaml(text: string): Promise<unknown> {
  const { isScalar, parseDocument, visit } = await import('yaml')
  // YAML counts a lone carriage return as a line break, and the library does not.
  const lines = text.replace(/\r(?!\n)/g, '\n')
  // The library would find a repeated key by comparing each of thousands of paths with all the others.
  const options = { intAsBigInt: true, merge: true, schema: 'core', logLevel: 'error', uniqueKeys: false } as const
  const parsed = parseDocument(lines, options)
  if (parsed.errors[0]) throw new SyntaxError(`It is not valid YAML: ${parsed.errors[0].message}`)
  visit(parsed, {
    Map(_key, { items }): void {
      const seen = new Set<unknown>()
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.value)) {
          throw new SyntaxError(
            `It is not valid YAML${placeOf(lines, key.range?.[0])}: "${key.source}" is given twice.`,
          )
        }
        seen.add(key.value)
      }
    },
    Scalar(_key, scalar): void {
      const isSmall = typeof scalar.value === 'bigint' && Number.isSafeInteger(Number(scalar.value))
      if (isSmall) scalar.value = Number(scalar.value)
    },
  })
  return parsed.toJS({ maxAliasCount: MAX_YAML_ALIASES })
}

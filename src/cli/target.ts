// What a command line can name as a server. Whatever is recognised here can be both tried and served.
import { readFileSync, statSync } from 'node:fs'
import { LOOPBACK_HOST } from '../http/origins.ts'
import { quote } from '../protocol/errors.ts'
import type { ConnectOptions } from './command.ts'
import { usage } from './failure.ts'

/** A server that runs by itself. */
export type ServerTarget = { kind: 'url'; url: URL } | { kind: 'program'; command: string; args: string[] }
/** A module that default-exports a registry. */
export type ModuleTarget = { kind: 'module'; file: string }
/** What the command makes a registry of, in `documents.ts`. An OpenAPI document's `file` may be a URL. */
export type DocumentTarget = { kind: 'config' | 'openapi'; file: string }

export type Target = ServerTarget | ModuleTarget | DocumentTarget

const SCHEME = /^https?:\/\//i
const MODULE = /\.[cm]?[jt]sx?$/
const DOCUMENT = /\.(jsonc?|ya?ml)$/i
/** Where frameworks publish their document: under a file's name, or as Spring and Fastify do. */
const DOCUMENT_PATH = /(\.|\/documentation\/)(json|ya?ml)$|\/api-docs$/i
const OPENAPI_VERSION = /"(openapi|swagger)"\s*:\s*"?\d/

/** Takes the target out of `words`, which end with `afterDashes`, and gives it with the operands that are left. */
export function splitTarget(words: string[], afterDashes: string[]): [Target, string[]] {
  const [command, ...args] = afterDashes
  // No program's name starts with a dash: there, `--` only keeps a word from being read as an option.
  if (command && !command.startsWith('-'))
    return [{ kind: 'program', command, args }, words.slice(0, -afterDashes.length)]
  const [first, ...rest] = words
  if (first !== undefined) return [targetOf(first), rest]
  throw usage('Name a server: a URL, a module, a config file, or "-- command args" at the end of the line.')
}

function targetOf(word: string): Target {
  const isAddress = SCHEME.test(word) || /^(localhost|[\d.]*):\d+\//.test(word)
  if (isAddress || !(MODULE.test(word) || DOCUMENT.test(word))) {
    const url = urlOf(word)
    return DOCUMENT_PATH.test(url.pathname) ? { kind: 'openapi', file: url.href } : { kind: 'url', url }
  }
  if (!statSync(word, { throwIfNoEntry: false })?.isFile()) throw usage(`There is no file ${quote(word)}.`)
  if (MODULE.test(word)) return { kind: 'module', file: word }
  const isApi = /\.ya?ml$/i.test(word) || OPENAPI_VERSION.test(readFileSync(word, 'latin1'))
  return { kind: isApi ? 'openapi' : 'config', file: word }
}

export function refuseApiFlags({ kind }: Target, { baseUrl, credential }: ConnectOptions): void {
  if (kind === 'openapi' || (baseUrl ?? credential) === undefined) return
  throw usage('--base-url and --credential are for an OpenAPI document, whose name ends in .json, .yaml or .yml.')
}

/** Without a scheme, this machine is reached by HTTP and any other by HTTPS. A port alone means this machine. */
export function urlOf(given: string): URL {
  const text = given.trim().replace(/^:?(?=\d+(\/|$))/, '127.0.0.1:')
  const hasScheme = SCHEME.test(text)
  const whole = hasScheme ? text : `https://${text}`
  const isAddress = hasScheme || /^(localhost\b|\[|[\w-]+(\.[\w-]|:\d))/i.test(text)
  if (!isAddress || !URL.canParse(whole)) {
    throw usage(
      `${quote(given)} is no HTTP URL, module or config file. For a stdio server, end the line with "-- command args".`,
    )
  }
  const url = new URL(whole)
  if (url.username || url.password) throw usage('The URL holds a user name or password. Send them with --header.')
  return !hasScheme && LOOPBACK_HOST.test(url.hostname) ? new URL(`http://${text}`) : url
}

/** People leave the usual path out. For a URL with no path, this is the other place where its server may be. */
export function withUsualPath(url: URL): URL | undefined {
  return url.pathname === '/' ? new URL(`/mcp${url.search}`, url) : undefined
}

/** Reads each "Name: value" or "Name=value". An error never repeats one, since it may hold a secret. */
export function headersOf(lines: string[] = []): Record<string, string> {
  const headers = new Map<string, string>()
  for (const line of lines) {
    const [, given, value = ''] = /^([\w.-]+) *[:=]([\t -~\xa0-\xff]*)$/.exec(line.trim()) ?? []
    if (!given) throw usage('--header takes one line of the form "Name: value", in quotes.')
    const name = given.toLowerCase()
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value.trim()}` : value.trim())
  }
  return Object.fromEntries(headers)
}

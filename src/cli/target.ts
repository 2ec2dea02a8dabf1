import { existsSync } from 'node:fs'
import { LOOPBACK_HOST } from '../http/origins.ts'
import { quote } from '../protocol/errors.ts'
import { usage } from './failure.ts'

/** A server's URL, or the command line of a stdio server. */
export type Target = URL | string[]

const SCHEME = /^https?:\/\//i
const MODULE = /\.[cm]?[jt]sx?$/

/** Takes the target out of `words`, which end with `afterDashes`, and gives it with the operands that are left. */
export function splitTarget(words: string[], afterDashes: string[]): [Target, string[]] {
  const before = words.slice(0, words.length - afterDashes.length)
  const [first, ...rest] = words
  // No program's name starts with a dash: there, `--` only keeps a word from being read as an option.
  if (afterDashes[0] && !afterDashes[0].startsWith('-')) return [afterDashes, before]
  if (first === undefined) throw usage('Name a server: a URL, a module, or "-- command args" at the end of the line.')
  if (SCHEME.test(first) || !MODULE.test(first)) return [urlOf(first), rest]
  if (!existsSync(first)) throw usage(`There is no file ${quote(first)}.`)
  return [[process.execPath, process.argv[1] as string, 'serve', '--stdio', '--', first], rest]
}

/** Without a scheme, this machine is reached by HTTP and any other by HTTPS. A port alone means this machine. */
export function urlOf(given: string): URL {
  const text = given.trim().replace(/^:?(?=\d+(\/|$))/, '127.0.0.1:')
  const hasScheme = SCHEME.test(text)
  const whole = hasScheme ? text : `https://${text}`
  const isAddress = hasScheme || /^(localhost\b|\[|[\w-]+(\.[\w-]|:\d))/i.test(text)
  if (!isAddress || !URL.canParse(whole)) {
    throw usage(`${quote(given)} is no HTTP URL or module. For a stdio server, end the line with "-- command args".`)
  }
  const url = new URL(whole)
  if (url.username || url.password) throw usage('The URL holds a user name or password. Send them with --header.')
  return !hasScheme && LOOPBACK_HOST.test(url.hostname) ? new URL(`http://${text}`) : url
}

/** People leave the usual path out. For a URL with no path, this is the other place where its server may be. */
export function withUsualPath(target: Target): URL | undefined {
  return target instanceof URL && target.pathname === '/' ? new URL(`/mcp${target.search}`, target) : undefined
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

import { LONGEST_URL, parseUrl } from '../../network/addresses.ts'
import { quote } from '../../protocol/errors.ts'

/** Schemes that the browser handles itself. Any other, such as `cursor:`, starts a program on the person's device. */
const BROWSER_SCHEMES =
  /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|jar|intent|ftp|wss?|mailto):$/
const DOT_SEGMENT = /^[^?]*\/(\.|%2e){1,2}([/?;]|%2f|%5c|$)/i
const LOOPBACK = /^(http:\/\/(?:127\.0\.0\.1|\[::1\]|localhost))(?::\d{1,5})?(?=[/?]|$)/

/** Why nobody may be sent to this address with a code, if there is a reason. */
export function redirectProblem(uri: unknown): string | undefined {
  const problem = problemOf(uri)
  return problem && `The redirect URI ${quote(uri)} ${problem}.`
}

/** Addresses match as text, but for a loopback port, which a program cannot know beforehand (RFC 8252). */
export function matchesRedirect(registered: readonly string[], requested: string): boolean {
  const withoutPort = (uri: string): string => uri.replace(LOOPBACK, '$1')
  return !problemOf(requested) && registered.some((uri) => withoutPort(uri) === withoutPort(requested))
}

export function isLoopbackRedirect(uri: string): boolean {
  return LOOPBACK.test(uri)
}

export function hasDotSegment(uri: string): boolean {
  return DOT_SEGMENT.test(uri)
}

function problemOf(uri: unknown): string | undefined {
  if (typeof uri !== 'string') return 'is not a URL'
  if (uri.length > LONGEST_URL) return `is longer than ${LONGEST_URL} characters`
  const url = parseUrl(uri)
  if (!url) return 'is not a URL'
  // The URL parser drops or rewrites these, so that the address visited would not be the one that was checked.
  if (/[^!-~]|\\/.test(uri)) return 'holds a space, a backslash or a character that is not escaped'
  if (hasDotSegment(uri)) return 'holds a dot segment'
  const { protocol, username, password } = url
  if (uri.includes('#') || username || password) return 'holds a fragment or a user name'
  if (BROWSER_SCHEMES.test(protocol)) return 'has a scheme that is not allowed'
  if (protocol === 'https:' && !/^https:\/\/[^/]/i.test(uri)) return 'has no host'
  return protocol === 'http:' && !LOOPBACK.test(uri) ? 'is plain HTTP, and not on loopback' : undefined
}

// The URL, headers and token that a client is given. No error here shows a value, since any may be a secret.
import type { Settings } from '../../options.ts'

export function checkedUrl(target: string | URL): URL {
  const url = URL.canParse(target) ? new URL(target) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new TypeError('A URL target must start with http:// or https://. For a program, use stdio({ command }).')
  }
  if (url.username || url.password) {
    throw new TypeError('The target URL holds a user name or password. Put them in the headers option instead.')
  }
  return url
}

/** By names in lower case. One whose value is `undefined` is left out. */
export function checkedHeaders(headers: Settings['headers'] = {}): Record<string, string> {
  const checked: Record<string, string> = {}
  for (const [name, given] of Symbol.iterator in headers ? headers : Object.entries(headers)) {
    if (given === undefined) continue
    const value = typeof given === 'string' ? given.trim() : undefined
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new TypeError('A header name holds a space, a colon or the like.')
    if (value === undefined || /[^\t -~\x80-\xff]/.test(value)) {
      throw new TypeError(`The value of the header "${name}" must be one line of Latin-1 text.`)
    }
    checked[name.toLowerCase()] = value
  }
  return checked
}

export function bearerHeader(token: unknown): Record<string, string> {
  if (typeof token !== 'string') throw new TypeError(`The token option must give a string, not ${typeof token}.`)
  return checkedHeaders({ authorization: `Bearer ${token.trim().replace(/^Bearer +/i, '')}` })
}

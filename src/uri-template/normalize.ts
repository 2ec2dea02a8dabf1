// One spelling for all the URIs that name the same resource (RFC 3986, section 6.2.2).

/** A lower-case scheme and host and a path of plain characters. Only the web's schemes rewrite such a host. */
const PLAIN =
  /^(?!(?:https?|wss?|ftp):|file:\/\/[^/]|file:\/\/$)[a-z][a-z\d+.-]*:\/\/[a-z\d._-]*(?:\/[\w.~!$&()*+,;=:@/-]*)?$/
const SCHEME_AND_HOST = /^([a-z][a-z\d+.-]*:)(?:(\/\/(?:[^/?#]*@)?)([^/?#]*))?/i
/** An escape that may be needless, or that has a lower-case digit. */
const ODD_ESCAPE = /%(?![0189A-F][\dA-F]|20)[\dA-Fa-f]{2}/g
const FORBIDDEN = /[^\w.~:/?#[\]@!$&()*+,;=%-]+/g
const NOT_PLAIN = /[^\w.~:/?#[\]@!$&()*+,;=-]/
const STRAY_PERCENT = /%(?![\da-f]{2})/i
const UNRESERVED = /[\w.~-]/

/**
 * The normal form of a URI, for comparing: two spellings that RFC 3986 or a WHATWG URL parser treats as the same have
 * the same normal form. It never throws.
 *
 * @example
 * normalizeUri('DOCS://guides/./café') // 'docs://guides/caf%C3%A9'
 */
export function normalizeUri(uri: string): string {
  return PLAIN.test(uri) && !uri.includes('/.') ? uri : normalizeOddUri(uri)
}

const normalizeOddUri = keepingLast((uri) => {
  // A parser refuses some characters in a host, such as a space, which it takes once they are escaped.
  const parsed = parse(uri) ?? parse(normalizeEscapes(uri)) ?? uri
  return normalizeEscapes(lowerSchemeAndHost(normalizeEscapes(parsed)))
})

/**
 * Gives each character one spelling. An unreserved one is written as itself, and one that a URI may not hold is
 * escaped, in upper case. So is the apostrophe, which URL parsers escape in some places only.
 */
export function normalizeEscapes(text: string): string {
  return NOT_PLAIN.test(text) ? normalizeOddEscapes(text) : text
}

const normalizeOddEscapes = keepingLast((text) => {
  // After a stray percent sign, unescaping could form a new escape, which would then be decoded a second time.
  const unescapes = !STRAY_PERCENT.test(text)
  return text
    .replace(ODD_ESCAPE, (found) => {
      const char = String.fromCharCode(Number.parseInt(found.slice(1), 16))
      return unescapes && UNRESERVED.test(char) ? char : found.toUpperCase()
    })
    .replace(FORBIDDEN, (found) => encodeURIComponent(found.toWellFormed()).replaceAll("'", '%27'))
})

/** One request's URI is normalized by each registry that may have it, so the last two results are kept. */
function keepingLast(normalize: (text: string) => string): (text: string) => string {
  let kept: [given: string, normal: string][] = []
  return (text) => {
    const known = kept.find(([given]) => given === text)
    if (known) return known[1]
    const normal = normalize(text)
    kept = [[text, normal], ...kept.slice(0, 1)]
    return normal
  }
}

/** How many of a URI's first characters are the same in either case: the scheme, and the host unless a user precedes it. */
export function caselessLength(uri: string): number {
  const [whole = '', scheme = '', user = ''] = SCHEME_AND_HOST.exec(uri) ?? []
  return user.length > '//'.length ? scheme.length : whole.length
}

function lowerSchemeAndHost(uri: string): string {
  return uri.replace(
    SCHEME_AND_HOST,
    (_, scheme, user = '', host = '') => scheme.toLowerCase() + user + host.toLowerCase(),
  )
}

function parse(uri: string): string | undefined {
  try {
    return new URL(uri).href
  } catch {
    return undefined
  }
}

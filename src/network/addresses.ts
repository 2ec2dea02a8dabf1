/** How far in an address lies. `reserved` covers link-local ones, where clouds keep their credentials. */
export type Reach = 'public' | 'private' | 'loopback' | 'reserved'

export const LONGEST_URL = 2048

/**
 * Parses a URL that a stranger has written, or gives `undefined`. A long one is not tried, because the parser's time
 * grows with the square of the length of a host name that is not ASCII.
 */
export function parseUrl(text: unknown, base?: URL): URL | undefined {
  const isUrl = typeof text === 'string' && text.length <= LONGEST_URL && URL.canParse(text, base)
  return isUrl ? new URL(text, base) : undefined
}

/** Judges by the text alone. The URL parser has already normalised octal, hexadecimal and shortened addresses. */
export function reachOf(url: URL): Reach {
  // Without the lookbehind, each dot of a long run would start a search of its own.
  const host = url.hostname.replace(/(?<!\.)\.+$/, '')
  if (host.startsWith('[')) {
    if (host === '[::1]') return 'loopback'
    if (/^\[f[cd]\w\w:/.test(host)) return 'private'
    // Global unicast, less 6to4, which wraps an IPv4 address.
    return /^\[(?!2002:)[23]\w{3}:/.test(host) ? 'public' : 'reserved'
  }
  if (/^[\d.]+$/.test(host)) {
    const [a = 0, b = 0] = host.split('.').map(Number)
    if (a === 127) return 'loopback'
    if (a === 0 || a >= 224 || (a === 169 && b === 254) || host.startsWith('192.0.0.')) return 'reserved'
    const shared = (a === 100 && b >= 64 && b < 128) || (a === 198 && (b === 18 || b === 19))
    return shared || a === 10 || (a === 172 && b >= 16 && b < 32) || (a === 192 && b === 168) ? 'private' : 'public'
  }
  if (/(^|\.)localhost$/.test(host)) return 'loopback'
  return /^[^.]*$|\.(local|localdomain|internal|lan|home\.arpa)$/.test(host) ? 'private' : 'public'
}

/** Judges an IP address as a resolver gives it. */
export function reachOfAddress(address: string): Reach {
  // On an IPv6-only network, an IPv4 host is reached through an address that ends in its own (RFC 6052).
  const translated = /^\[64:ff9b::(\w+):(\w+)\]$/
  const url = `http://${address.includes(':') ? `[${address}]` : address}`
  if (!URL.canParse(url)) return 'reserved'
  const [, high, low = ''] = translated.exec(new URL(url).hostname) ?? []
  return reachOf(new URL(high ? `http://0x${high}${low.padStart(4, '0')}` : url))
}

/** HTTPS, or HTTP that never leaves the machine. */
export function isSecure(url: URL): boolean {
  return url.protocol === 'https:' || (url.protocol === 'http:' && reachOf(url) === 'loopback')
}

/** A URL for an error message, less the parts where secrets are put. */
export function shown(url: URL): string {
  return url.origin + url.pathname
}

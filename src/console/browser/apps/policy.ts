// What an app may load and use, worked out from what its resource declares. A server may have written anything there.
import type { Fields } from '../../../index.ts'

const LISTS = ['connectDomains', 'resourceDomains', 'frameDomains', 'baseUriDomains'] as const

export type Csp = Record<(typeof LISTS)[number], string[]>

/** The specification's names, and the browser's. */
const FEATURES = {
  camera: 'camera',
  microphone: 'microphone',
  geolocation: 'geolocation',
  clipboardWrite: 'clipboard-write',
}

/** What the console grants an app. */
export interface Grants {
  csp: Csp
  permissions: Fields
}

/** A host in a policy: an optional scheme and wildcard, a name, and an optional port and path. */
const SOURCE = /^(?:(https?|wss?):\/\/)?(\*\.)?([a-z\d-]+(?:\.[a-z\d-]+)*)(?::(\d+|\*))?(?:\/[\w./~%@+-]*)?$/i
const LOOPBACK = /(^|\.)localhost$|^(127|0)\.[\d.]+$/i

/** Grants what is declared, but for an entry that is no host, or that takes in one of the `guarded` addresses. */
export function grantsFor(declared: Fields, guarded: URL[]): Grants & { refused: unknown[] } {
  const refused: unknown[] = []
  const isGranted = (entry: unknown): boolean => {
    const source = typeof entry === 'string' ? SOURCE.exec(entry) : null
    if (source && !guarded.some((address) => covers(source, address))) return true
    refused.push(entry)
    return false
  }
  const csp: Fields = Object(declared.csp)
  const permissions: Fields = Object(declared.permissions)
  const lists = LISTS.map((list) => [list, [csp[list] ?? []].flat().filter(isGranted)])
  const features = Object.keys(FEATURES).filter((name) => permissions[name])
  return {
    csp: Object.fromEntries(lists),
    permissions: Object.fromEntries(features.map((name) => [name, {}])),
    refused,
  }
}

/** It ignores the scheme, and takes every name of this machine as one, since either may lead to the same server. */
function covers([, , wildcard, host = '', port]: RegExpExecArray, { hostname, port: ownPort }: URL): boolean {
  const name = host.toLowerCase()
  const isLocal = LOOPBACK.test(name) && (LOOPBACK.test(hostname) || hostname === '[::1]')
  const isSameHost = isLocal || (wildcard ? hostname.endsWith(`.${name}`) : hostname === name)
  const usual = (given: string | undefined): number => (!given || Number(given) === 443 ? 80 : Number(given))
  return isSameHost && (port === '*' || usual(port) === usual(ownPort))
}

export function domainsOf(csp: Csp): string[] {
  return [...new Set(Object.values(csp).flat())]
}

export function reachesThisMachine(csp: Csp): boolean {
  return domainsOf(csp).some((domain) => LOOPBACK.test(SOURCE.exec(domain)?.[3] ?? ''))
}

/** The specification's policy, without `'self'`: the sandbox is served by the very server that the app must not reach. */
export function policyOf({ connectDomains, resourceDomains, frameDomains, baseUriDomains }: Csp): string {
  const directives = {
    'default-src': [],
    'script-src': ["'unsafe-inline'", ...resourceDomains],
    'style-src': ["'unsafe-inline'", ...resourceDomains],
    'img-src': ['data:', ...resourceDomains],
    'font-src': ['data:', ...resourceDomains],
    'media-src': ['data:', ...resourceDomains],
    'connect-src': connectDomains,
    'frame-src': frameDomains,
    'base-uri': baseUriDomains,
    'form-action': [],
    'object-src': [],
  }
  return Object.entries(directives)
    .map(([name, sources]) => `${name} ${sources.join(' ') || "'none'"}`)
    .join('; ')
}

/** Adds a policy to this document, for good. Frames with inline HTML inherit it. */
export function enforce(policy: string): void {
  const meta = Object.assign(document.createElement('meta'), { httpEquiv: 'Content-Security-Policy', content: policy })
  document.head.append(meta)
}

/** A frame's `allow` attribute. An opaque origin has no name to list, and only `*` matches it. */
export function allowOf(permissions: Fields): string {
  return Object.entries(FEATURES)
    .flatMap(([name, feature]) => (permissions[name] ? `${feature} *` : []))
    .join('; ')
}

/** The parameters of a `Bearer` or `DPoP` challenge. */
export interface Challenge {
  error?: string
  scope?: string
  resource_metadata?: string
  /** The server offers DPoP, and not Bearer. */
  dpopOnly: boolean
}

// A word alone starts a challenge. Unquoted values run to the next comma or space, since servers leave URLs bare.
const PART = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g

/** Reads `WWW-Authenticate`. `undefined` means that the server asks only for something other than a token. */
export function parseChallenge(header = ''): Challenge | undefined {
  const schemes = new Map<string, Record<string, string>>()
  let parameters: Record<string, string> = {}
  for (const [, word = '', quoted, bare] of header.matchAll(PART)) {
    const name = word.toLowerCase()
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare
    if (value !== undefined) parameters[name] ??= value
    else {
      parameters = schemes.get(name) ?? {}
      schemes.set(name, parameters)
    }
  }
  const [bearer, dpop] = [schemes.get('bearer'), schemes.get('dpop')]
  if (schemes.size > 0 && !bearer && !dpop) return undefined
  // Of the two, the one with an error is the one that the request used.
  return { ...dpop, ...bearer, ...(dpop?.error && dpop), dpopOnly: Boolean(dpop && !bearer) }
}

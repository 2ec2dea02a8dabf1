import { parseUrl } from '../network/addresses.ts'
import { quote } from '../protocol/errors.ts'
import { Refusal } from './refusal.ts'

/** Where the login and the server that it guards are, as one request sees them. */
export interface Addresses {
  /** The authorization server's identifier, which is also the root of its endpoints. */
  issuer: string
  /** The MCP endpoint: the audience of every token. Only the origin, if the endpoint answers at any path. */
  resource: string
}

/** The login's endpoints, under its issuer. */
export const PATHS = {
  authorize: '/oauth/authorize',
  consent: '/oauth/consent',
  callback: '/oauth/callback',
  token: '/oauth/token',
  register: '/oauth/register',
  revoke: '/oauth/revoke',
} as const

/** Refuses a request for a token that is meant for another server (RFC 8707). One that names none is for this one. */
export function requireOwnResource(parameters: URLSearchParams, { resource }: Addresses): void {
  const own = new URL(resource)
  const pathOf = ({ pathname }: URL): string => pathname.replace(/\/$/, '')
  for (const named of parameters.getAll('resource').filter(Boolean)) {
    const url = named.includes('#') ? undefined : parseUrl(named)
    if (url?.origin === own.origin && (pathOf(own) === '' || ['', pathOf(own)].includes(pathOf(url)))) continue
    throw new Refusal('invalid_target', `Tokens from here are for ${resource}, not for ${quote(named)}.`)
  }
}

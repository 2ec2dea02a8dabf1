import type { JWTVerifyGetKey, RemoteJWKSet } from 'jose'
import * as errors from 'jose/errors'
import { createRemoteJWKSet, customFetch } from 'jose/jwks/remote'
import { isSecure } from '../../network/addresses.ts'
import { quote } from '../../protocol/errors.ts'
import { findIssuerMetadata } from '../issuer-metadata.ts'
import type { Network } from '../network.ts'

/** Tokens with made-up key ids cause no more than one fetch in this time. */
const COOLDOWN = 1000

export interface KeyOptions {
  issuer: string
  /** Where the issuer's keys are, if it publishes no metadata that says so. */
  jwksUri?: string | URL
  /** Used to reach the issuer. */
  fetch?: typeof fetch
}

/** Finds a token's key among the issuer's. What is the token's fault is a JOSE error; an outage is any other. */
export function issuerKeys({ issuer, jwksUri, fetch: ownFetch }: KeyOptions): JWTVerifyGetKey {
  const network: Network = { fetch: ownFetch ?? ((url, init) => fetch(url, init)), timeout: 5000, vet }
  vet(jwksUri ?? issuer, jwksUri ? '`jwksUri`' : '`issuer`')
  let located: Promise<RemoteJWKSet> | undefined

  async function locate(): Promise<RemoteJWKSet> {
    const location = jwksUri ?? (await findIssuerMetadata(network, issuer))?.jwks_uri
    if (!location) throw new Error('It publishes no metadata with a `jwks_uri`. Check `issuer`, or set `jwksUri`.')
    const options = { cooldownDuration: COOLDOWN, [customFetch]: network.fetch }
    return createRemoteJWKSet(vet(location, 'Its `jwks_uri`'), options)
  }

  const find: JWTVerifyGetKey = async (header, token) => {
    located ??= locate().catch((error) => {
      located = undefined
      throw error
    })
    const keys = await located
    const cannotFetch = keys.coolingDown
    try {
      return await keys(header, token)
    } catch (error) {
      // With no usable copy there is nothing to lose by asking again where the keys are. They may have moved.
      if (!keys.fresh) located = undefined
      if (!cannotFetch || !(error instanceof errors.JWKSNoMatchingKey)) throw error
      // The key may be newer than our copy, and a 401 would send a rightful caller off to sign in again.
      await new Promise((resolve) => setTimeout(resolve, COOLDOWN + 10))
      return keys(header, token)
    }
  }

  return async (header, token) => {
    try {
      return await find(header, token)
    } catch (cause) {
      const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported]
      if (tokenFaults.some((kind) => cause instanceof kind)) throw cause
      throw new Error(`The keys of ${issuer} could not be loaded. ${(cause as Error).message}`, { cause })
    }
  }
}

function vet(location: unknown, role: string): URL {
  const text = String(location)
  if (URL.canParse(text) && isSecure(new URL(text))) return new URL(text)
  throw new TypeError(`${role} is ${quote(text)}. Keys are fetched only from an https: URL, or from loopback.`)
}

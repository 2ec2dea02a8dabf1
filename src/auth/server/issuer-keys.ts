import type { JSONWebKeySet, JWSHeaderParameters, RemoteJWKSet } from 'jose'
import * as errors from 'jose/errors'
import { createLocalJWKSet } from 'jose/jwks/local'
import { createRemoteJWKSet, customFetch } from 'jose/jwks/remote'
import { pause } from '../../runtime/timers.ts'
import { findIssuerMetadata } from '../issuer-metadata.ts'
import { trustedNetwork } from '../network.ts'

/** Tokens with made-up key ids cause no more than one fetch in this time. */
const COOLDOWN = 1000
const TIMEOUT = 5000

export interface KeyOptions {
  issuer: string
  /** Where the issuer's keys are, if it publishes no metadata that says so. */
  jwksUri?: string | URL | undefined
  /** The issuer's public keys, in place of fetching them. */
  keys?: JSONWebKeySet | undefined
  /** Used to reach the issuer. */
  fetch?: typeof fetch | undefined
}

export interface IssuerKeys {
  /** The keys that a token's header fits. Without a key id, it may fit several. Rejects if they are out of reach. */
  fitting(header: JWSHeaderParameters): Promise<CryptoKey[]>
  /** The issuer as its metadata spells it, or `undefined` where no metadata is read. */
  publishedIssuer(): Promise<string | undefined>
  /** The keys as they were last seen. */
  known(): JSONWebKeySet['keys']
}

export function issuerKeys(options: KeyOptions): IssuerKeys {
  const { keys } = options
  if (!keys) return remoteKeys(options)
  const find = createLocalJWKSet(keys)
  return { fitting: (header) => allOf(find(header)), publishedIssuer: async () => undefined, known: () => keys.keys }
}

/** jose throws where it finds no key, and where it finds several. */
async function allOf(finding: Promise<CryptoKey>): Promise<CryptoKey[]> {
  try {
    return [await finding]
  } catch (error) {
    if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JOSENotSupported) return []
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error
    const several: CryptoKey[] = []
    for await (const key of error) several.push(key)
    return several
  }
}

function remoteKeys({ issuer, jwksUri, fetch }: KeyOptions): IssuerKeys {
  const network = trustedNetwork(fetch, TIMEOUT)
  network.vet(jwksUri ?? issuer, jwksUri ? '`jwksUri`' : '`issuer`')
  let located: Promise<RemoteJWKSet> | undefined
  let latest: { keys: RemoteJWKSet; issuer: string | undefined } | undefined

  async function readMetadata(): Promise<RemoteJWKSet> {
    const metadata = jwksUri
      ? undefined
      : await findIssuerMetadata(network, issuer, { isNamed: true, wanted: 'jwks_uri' })
    const location = jwksUri ?? metadata?.jwks_uri
    if (!location) throw new Error('It publishes no metadata with a `jwks_uri`. Check `issuer`, or set `jwksUri`.')
    const options = { cooldownDuration: COOLDOWN, [customFetch]: network.fetch }
    latest = { keys: createRemoteJWKSet(network.vet(location, 'Its `jwks_uri`'), options), issuer: metadata?.issuer }
    return latest.keys
  }

  function locate(): Promise<RemoteJWKSet> {
    located ??= readMetadata().catch((error) => {
      located = undefined
      throw error
    })
    return located
  }

  async function find(header: JWSHeaderParameters): Promise<CryptoKey> {
    const keys = await locate()
    const cannotFetch = keys.coolingDown
    try {
      return await keys(header)
    } catch (error) {
      // With no usable copy there is nothing to lose by asking again where the keys are. They may have moved.
      if (!keys.fresh) located = undefined
      if (!cannotFetch || !(error instanceof errors.JWKSNoMatchingKey)) throw error
      // The key may be newer than our copy, and a 401 would send a rightful caller off to sign in again.
      await pause(COOLDOWN + 10)
      return keys(header)
    }
  }

  function fail(cause: unknown): never {
    throw new Error(`The keys of ${issuer} could not be loaded. ${(cause as Error).message}`, { cause })
  }

  return {
    fitting: (header) => allOf(find(header)).catch(fail),
    async publishedIssuer() {
      if (!latest) await locate().catch(fail)
      return latest?.issuer
    },
    known: () => latest?.keys.jwks()?.keys ?? [],
  }
}

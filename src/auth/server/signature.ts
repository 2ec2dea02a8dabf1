// Whether one of an issuer's keys signed a token. This is most of what a token costs, so it is found out only once.
import type { JWTHeaderParameters } from 'jose'
import * as errors from 'jose/errors'
import { compactVerify } from 'jose/jws/compact/verify'
import { sha256 } from '#sha256'
import type { IssuerKeys } from './issuer-keys.ts'

/** Other runtimes imitate Node's module, and may not take a Web Crypto key into it. */
const nodeCrypto = /^Node\b/.test(globalThis.navigator?.userAgent ?? 'Node')
  ? globalThis.process?.getBuiltinModule?.('node:crypto')
  : undefined

/** The digests that are kept for one key, which take about 9 MiB. */
const MOST_DIGESTS = 100_000
/** jose refuses a shorter RSA key. */
const SHORTEST_MODULUS = 2048

/** The digests of the tokens that each key has signed. They go with the key, when the issuer's keys are fetched again. */
const signedBy = new WeakMap<CryptoKey, Set<string>>()

/** Rejects only if the issuer's keys are out of reach. */
export async function isSigned(token: string, header: JWTHeaderParameters, keys: IssuerKeys): Promise<boolean> {
  const digest = await sha256(token)
  for (const key of await keys.fitting(header)) {
    if (signedBy.get(key)?.has(digest)) return true
    if (!(await verifies(token, header, key))) continue
    const digests = signedBy.get(key) ?? new Set()
    if (digests.size >= MOST_DIGESTS) digests.clear()
    signedBy.set(key, digests.add(digest))
    return true
  }
  return false
}

async function verifies(token: string, { alg }: JWTHeaderParameters, key: CryptoKey): Promise<boolean> {
  // Nearly all issuers use RS256. Web Crypto's trip through the thread pool takes longer than checking that does.
  if (nodeCrypto && alg === 'RS256' && (key.algorithm as RsaKeyAlgorithm).modulusLength >= SHORTEST_MODULUS) {
    const dot = token.lastIndexOf('.')
    const verifier = nodeCrypto.createVerify('sha256').update(token.slice(0, dot))
    return verifier.verify(nodeCrypto.KeyObject.from(key), token.slice(dot + 1), 'base64url')
  }
  try {
    await compactVerify(token, key)
    return true
  } catch (error) {
    if (error instanceof errors.JOSEError) return false
    throw error
  }
}

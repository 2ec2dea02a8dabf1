import type { JWK } from 'jose'
import * as base64url from 'jose/base64url'
import { SignJWT } from 'jose/jwt/sign'
import { exportJWK } from 'jose/key/export'
import { generateKeyPair } from 'jose/key/generate/keypair'
import { shown } from '../network/addresses.ts'

const ALGORITHM = 'ES256'

/** Extractable, because the tokens that are bound to it are stored too. */
export async function newDpopKey(): Promise<JWK> {
  return exportJWK((await generateKeyPair(ALGORITHM, { extractable: true })).privateKey)
}

/** Proves, for one request, that we hold the key (RFC 9449). */
export async function dpopProof(
  key: JWK,
  request: { method: string; url: URL; nonce: string | undefined; accessToken?: string },
): Promise<string> {
  const { method, url, nonce, accessToken } = request
  const hash = accessToken && (await crypto.subtle.digest('SHA-256', new TextEncoder().encode(accessToken)))
  const ath = hash && base64url.encode(new Uint8Array(hash))
  const { kty, crv, x, y } = key
  return new SignJWT({ jti: crypto.randomUUID(), htm: method, htu: shown(url), nonce, ath })
    .setProtectedHeader({ typ: 'dpop+jwt', alg: ALGORITHM, jwk: { kty, crv, x, y } })
    .setIssuedAt()
    .sign(key)
}

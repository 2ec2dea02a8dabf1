// How a client proves who it is at a token endpoint.
import {
  type AuthorizationServer,
  type ClientAuth,
  ClientSecretPost,
  modifyAssertion,
  None,
  PrivateKeyJwt,
} from 'oauth4webapi'
import { toBase64 } from '../runtime/bytes.ts'
import { checkOptions } from '../runtime/options.ts'
import { strings } from './network.ts'

/** A key for `private_key_jwt`: PKCS #8 text with its algorithm, such as `ES256`, or a key already imported. */
export type PrivateKey = ({ pem: string; algorithm: string } | { key: CryptoKey }) & {
  keyId?: string | undefined
  /** Whom the assertion is addressed to. Okta and Entra ID want `token_endpoint`. Default: `issuer`. */
  audience?: 'issuer' | 'token_endpoint' | undefined
  /** The base64url SHA-256 thumbprint of the key's certificate, by which Entra ID finds it. */
  thumbprint?: string | undefined
}

/** How a client that was registered beforehand proves who it is. */
export interface ClientCredentials {
  clientId?: string | undefined
  clientSecret?: string | undefined
  privateKey?: PrivateKey | undefined
}

/** Who the client is at one authorization server. A secret that came from the options is never part of it. */
export interface Registration {
  clientId: string
  authMethod: string
  /** From here on, what dynamic registration gave. */
  clientSecret?: string | undefined
  secretExpiresAt?: number | undefined
  /** Absent when the registration should not be used for another sign-in. */
  redirectUri?: string | undefined
  /** All that it may ask for, if that is limited. */
  scopes?: string[] | undefined
}

const KEY_OPTIONS = { pem: true, algorithm: true, key: true, keyId: true, audience: true, thumbprint: true }

export function checkPrivateKey(where: string, privateKey: PrivateKey | undefined): void {
  checkOptions(`${where}: privateKey`, privateKey, KEY_OPTIONS)
  if (![undefined, 'issuer', 'token_endpoint'].includes(privateKey?.audience)) {
    throw new TypeError(`${where}: \`privateKey.audience\` is 'issuer' or 'token_endpoint'.`)
  }
}

/** A client that was registered beforehand, with the way of proving it that suits its credentials and the server. */
export function registeredClient(
  server: AuthorizationServer,
  clientId: string,
  credentials: ClientCredentials,
): Registration {
  if (credentials.privateKey) return { clientId, authMethod: 'private_key_jwt' }
  return { clientId, authMethod: credentials.clientSecret ? secretMethod(server) : 'none' }
}

export function secretMethod(server: AuthorizationServer): string {
  const supported = strings(server.token_endpoint_auth_methods_supported)
  const known = ['client_secret_basic', 'client_secret_post', 'none']
  return known.find((method) => supported.includes(method)) ?? 'client_secret_basic'
}

/** The ways to present the credentials, in the order to try them. Issuers differ in how they read a secret. */
export async function clientProofs(
  { tokenEndpoint, client }: { tokenEndpoint: string; client: Registration },
  { clientSecret, privateKey }: ClientCredentials,
): Promise<ClientAuth[]> {
  const { clientId, authMethod } = client
  if (privateKey && authMethod === 'private_key_jwt') return [await assertionWith(privateKey, tokenEndpoint)]
  const secret = client.clientSecret ?? clientSecret
  if (!secret) return [None()]
  // RFC 6749 wants both parts escaped, and many servers do not unescape them. oauth4webapi would also escape "-", "_" and ".".
  const pairs = new Set([[clientId, secret].map(encodeURIComponent).join(':'), `${clientId}:${secret}`])
  const inHeader = [...pairs].map(
    (pair): ClientAuth =>
      (_server, _client, _body, headers) =>
        headers.set('authorization', `Basic ${toBase64(new TextEncoder().encode(pair))}`),
  )
  const inBody = ClientSecretPost(secret)
  if (authMethod === 'none') return [None(), ...inHeader, inBody]
  return authMethod === 'client_secret_post' ? [inBody, ...inHeader] : [...inHeader, inBody]
}

async function assertionWith(privateKey: PrivateKey, tokenEndpoint: string): Promise<ClientAuth> {
  const { keyId, audience, thumbprint } = privateKey
  return PrivateKeyJwt(
    { key: await importKey(privateKey), kid: keyId },
    {
      [modifyAssertion](header, payload) {
        if (thumbprint) header['x5t#S256'] = thumbprint
        if (audience === 'token_endpoint') payload.aud = tokenEndpoint
      },
    },
  )
}

async function importKey(privateKey: PrivateKey): Promise<CryptoKey> {
  if ('key' in privateKey) return privateKey.key
  const { importPKCS8 } = await import('jose/key/import')
  return importPKCS8(privateKey.pem.trim(), privateKey.algorithm).catch(() => {
    throw new TypeError(`\`privateKey.pem\` is not a PKCS #8 key ("BEGIN PRIVATE KEY") for ${privateKey.algorithm}.`)
  })
}

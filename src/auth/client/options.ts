import type { Awaitable } from '../../runtime/awaitable.ts'
import type { TokenStore } from './token-store.ts'

/** A key for `private_key_jwt`: PKCS #8 text with its algorithm, such as `ES256`, or a key already imported. */
export type PrivateKey = ({ pem: string; algorithm: string } | { key: CryptoKey }) & { keyId?: string }

/** How a client that was registered beforehand proves who it is. */
export interface ClientCredentials {
  clientId?: string
  clientSecret?: string
  privateKey?: PrivateKey
}

/** What a token is wanted for. */
export interface GrantRequest {
  /** The authorization server that will be asked. */
  issuer: string
  /** The MCP server's canonical URI. */
  resource: string
  scopes: readonly string[]
  fetch: typeof fetch
}

/** A way to get a token with nobody at a browser. It gives the token request's `grant_type` and what goes with it. */
export type Grant = (request: GrantRequest) => Awaitable<{ grant_type: string } & Record<string, string>>

export interface OAuthOptions extends ClientCredentials {
  /** The only authorization server to deal with. Left out, a `clientId` is tied to the first that it is used at. */
  issuer?: string
  /** The HTTPS URL of your client ID metadata document. It is the client's id wherever such documents are supported. */
  clientMetadataUrl?: string
  /** Shown on the consent page of a server where the client registers itself. */
  clientName?: string
  /** Further fields for that registration (RFC 7591). */
  clientMetadata?: Record<string, unknown>
  /** Asked for along with those that the server names. */
  scopes?: readonly string[]
  /** Where tokens are kept. Default: in memory. */
  store?: TokenStore
  /** In place of a person's sign-in: `clientCredentials()`, `workloadIdentity()` or `enterpriseManaged()`. */
  grant?: Grant
  /** Where the browser is sent back to. Default: a free port on 127.0.0.1. */
  redirectUri?: string
  /** Shows the sign-in page to the user. Default: prints its URL to stderr and starts the system's browser. */
  openBrowser?(url: URL): unknown
  /** In place of the loopback listener: takes the user to `url`, and resolves to the URL that they came back to. */
  authorize?(url: URL, options: { signal: AbortSignal }): Awaitable<string | URL>
  /** Milliseconds that a person has to sign in. Default: five minutes. */
  signInTimeout?: number
  /** Binds tokens to a key (RFC 9449). Default: only where the server requires it. */
  dpop?: boolean
  /** Origins that may be plain HTTP, or on a more private network than the MCP server. */
  trustedOrigins?: readonly string[]
}

/** Catches at once what would otherwise fail in the middle of somebody's sign-in. */
export function checkOptions(options: OAuthOptions): void {
  const refuse = (problem: string): never => {
    throw new TypeError(`oauth(): ${problem}`)
  }
  const { clientId, clientSecret, privateKey, clientMetadataUrl, issuer, redirectUri, trustedOrigins = [] } = options
  for (const [name, urls] of Object.entries({ issuer, redirectUri, clientMetadataUrl, trustedOrigins })) {
    if (![urls ?? []].flat().every((url) => URL.canParse(url))) refuse(`\`${name}\` takes whole URLs, with a scheme.`)
  }
  if (clientMetadataUrl && !/^https:\/\/[^/]+\/./.test(clientMetadataUrl)) {
    refuse('`clientMetadataUrl` must be an https: URL with a path.')
  }
  if (clientSecret && !clientId) refuse('`clientSecret` needs the `clientId` that it belongs to.')
  if ((privateKey || options.grant) && !clientId && !clientMetadataUrl) {
    refuse(`\`${privateKey ? 'privateKey' : 'grant'}\` needs a \`clientId\` or a \`clientMetadataUrl\`.`)
  }
  if (options.grant && typeof options.grant !== 'function')
    refuse('`grant` takes a grant, such as clientCredentials().')
  if (options.authorize && !redirectUri) refuse('`authorize` needs the `redirectUri` that the user comes back to.')
}

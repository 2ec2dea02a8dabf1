import type { Resolver } from '../../network/connector.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { type ClientCredentials, checkPrivateKey } from '../client-authentication.ts'
import type { TokenStore } from './token-store.ts'

/** How the client sends requests. */
export interface ClientFetch {
  fetch: typeof fetch
  /** The client was given no `fetch`, so OAuth may connect by itself. */
  usesDefaultFetch?: boolean | undefined
}

/** What a token is wanted for. */
export interface GrantRequest extends ClientFetch {
  /** The authorization server that will be asked. */
  issuer: string
  /** The MCP server's canonical URI. */
  resource: string
  scopes: readonly string[]
}

/** A way to get a token with nobody at a browser. It gives the token request's `grant_type` and what goes with it. */
export type Grant = (request: GrantRequest) => Awaitable<{ grant_type: string } & Record<string, string>>

/** The options of `oauth`. */
export interface OAuthOptions extends ClientCredentials {
  /** The only authorization server to deal with. A `clientSecret` or a `grant` needs it. */
  issuer?: string | undefined
  /** The HTTPS URL of your client ID metadata document. It is the client's id wherever such documents are supported. */
  clientMetadataUrl?: string | undefined
  /** Shown on the consent page of a server where the client registers itself. */
  clientName?: string | undefined
  /** Further fields for that registration (RFC 7591). */
  clientMetadata?: Record<string, unknown> | undefined
  /** Asked for along with those that the server names. */
  scopes?: readonly string[] | undefined
  /** Where tokens are kept. Default: in memory. */
  store?: TokenStore | undefined
  /** In place of a person's sign-in: `clientCredentials()`, `workloadIdentity()` or `enterpriseManaged()`. */
  grant?: Grant | undefined
  /** Where the browser is sent back to. Default: a free port on 127.0.0.1. */
  redirectUri?: string | undefined
  /** Shows the sign-in page to the user. Default: prints its URL to stderr and starts the system's browser. */
  openBrowser?: ((url: URL) => unknown) | undefined
  /** In place of the loopback listener: takes the user to `url`, and resolves to the URL that they came back to. */
  authorize?: ((url: URL, options: { signal: AbortSignal }) => Awaitable<string | URL>) | undefined
  /** Milliseconds that a person has to sign in. Default: five minutes. */
  signInTimeout?: number | undefined
  /** Binds tokens to a key (RFC 9449). Default: only where the server requires it. */
  dpop?: boolean | undefined
  /** Origins that may be plain HTTP, or on a more private network than the MCP server. */
  trustedOrigins?: readonly string[] | undefined
  /** Gives the IP addresses of a host, for the private-address check. Default: the system's resolver, on Node. */
  resolve?: Resolver | undefined
  /** Further parameters of the sign-in page's URL, such as `login_hint`. `prompt: ''` leaves that one out. */
  authorizationParameters?: Readonly<Record<string, string>> | undefined
  /** `false` leaves out the `resource` parameter (RFC 8707), for an `issuer` that refuses it. */
  sendResource?: boolean | undefined
}

const OPTIONS: OptionNames<OAuthOptions> = {
  clientId: true,
  clientSecret: true,
  privateKey: true,
  issuer: true,
  clientMetadataUrl: true,
  clientName: true,
  clientMetadata: true,
  scopes: true,
  store: true,
  grant: true,
  redirectUri: true,
  openBrowser: true,
  authorize: true,
  signInTimeout: true,
  dpop: true,
  trustedOrigins: true,
  resolve: true,
  authorizationParameters: true,
  sendResource: true,
}

/** Catches at once what would otherwise fail in the middle of somebody's sign-in. */
export function checkOAuthOptions(options: OAuthOptions): void {
  checkOptions('oauth()', options, OPTIONS)
  checkPrivateKey('oauth()', options.privateKey)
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
  // Whoever is sent one of these can use it at the real issuer.
  const reusable = {
    clientSecret,
    grant: options.grant,
    'privateKey.audience': privateKey?.audience === 'token_endpoint',
  }
  for (const [name, isGiven] of Object.entries(reusable)) {
    if (isGiven && !issuer)
      refuse(`\`${name}\` needs \`issuer\`, or an MCP server could have it sent to one of its own.`)
  }
  if (options.sendResource === false && !issuer) refuse('`sendResource: false` needs `issuer`.')
  if (options.authorize && !redirectUri) refuse('`authorize` needs the `redirectUri` that the user comes back to.')
}

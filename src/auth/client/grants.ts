import type { Awaitable } from '../../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { type ClientCredentials, checkPrivateKey, registeredClient } from '../client-authentication.ts'
import { findIssuerMetadata } from '../issuer-metadata.ts'
import { OAuthError } from '../oauth-error.ts'
import { postGrant } from '../token-endpoint.ts'
import type { Grant, GrantRequest, OAuthOptions } from './options.ts'
import { networkFrom } from './reach.ts'

/** A JWT, or a function that gives a current one each time that a token is needed. */
export type Assertion = string | ((request: GrantRequest) => Awaitable<string>)

/** The client's identity at the organisation's identity provider, and the user's. */
export interface EnterpriseOptions extends ClientCredentials, Pick<OAuthOptions, 'trustedOrigins' | 'resolve'> {
  /** The identity provider. */
  issuer: string
  clientId: string
  /** What the user's single sign-on gave this client. */
  idToken: Assertion
  /** For a provider that publishes no metadata. */
  tokenEndpoint?: string | undefined
}

const ENTERPRISE_OPTIONS: OptionNames<EnterpriseOptions> = {
  issuer: true,
  clientId: true,
  clientSecret: true,
  privateKey: true,
  idToken: true,
  tokenEndpoint: true,
  trustedOrigins: true,
  resolve: true,
}

/** The client acts for itself, with its `clientSecret` or `privateKey`. */
export function clientCredentials(): Grant {
  return () => ({ grant_type: 'client_credentials' })
}

/** The client presents a JWT that its platform gave it, such as a Kubernetes service account token (RFC 7523). */
export function workloadIdentity(assertion: Assertion): Grant {
  return async (request) => ({
    grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
    assertion: await resolve(assertion, request),
  })
}

/** The identity provider vouches for a user who is signed in there: their ID token is exchanged for an ID-JAG. */
export function enterpriseManaged(options: EnterpriseOptions): Grant {
  checkOptions('enterpriseManaged()', options, ENTERPRISE_OPTIONS)
  checkPrivateKey('enterpriseManaged()', options.privateKey)
  const { issuer } = options
  if (!URL.canParse(issuer) || !options.clientId) {
    throw new TypeError("enterpriseManaged() needs the identity provider's URL as `issuer`, and your `clientId` there.")
  }
  return workloadIdentity(async (request) => {
    const network = networkFrom(new URL(issuer), request, options)
    const provider = options.tokenEndpoint
      ? { issuer }
      : await findIssuerMetadata(network, issuer, { isNamed: true, wanted: 'token_endpoint' })
    const tokenEndpoint = options.tokenEndpoint ?? provider?.token_endpoint
    if (!provider || !tokenEndpoint) {
      throw new OAuthError(
        'bad_metadata',
        `${issuer} publishes no token endpoint. Check \`issuer\`, or set \`tokenEndpoint\`.`,
      )
    }
    const client = registeredClient(provider, options.clientId, options)
    const wanted = 'urn:ietf:params:oauth:token-type:id-jag'
    const exchanged = await postGrant(network, { issuer, tokenEndpoint, client }, options, {
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      requested_token_type: wanted,
      subject_token_type: 'urn:ietf:params:oauth:token-type:id_token',
      subject_token: await resolve(options.idToken, request),
      audience: request.issuer,
      resource: request.resource,
      scope: request.scopes.join(' '),
    })
    // Any other kind of token is not ours to pass on.
    if (exchanged.issued_token_type !== wanted) {
      throw new OAuthError('bad_response', `${issuer} did not issue an ID-JAG. Enable cross-app access there.`)
    }
    return exchanged.access_token
  })
}

/** Trimmed, because one that is read from a file ends in a newline. */
async function resolve(assertion: Assertion, request: GrantRequest): Promise<string> {
  const value = typeof assertion === 'function' ? await assertion(request) : assertion
  if (typeof value !== 'string') throw new TypeError('An assertion must be a string, or a function that gives one.')
  return value.trim()
}

import { checkPrivateKey, type PrivateKey } from '../../auth/client-authentication.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { openIdProvider } from './openid.ts'
import { type LoginProvider, PROVIDER_OPTIONS, type ProviderOptions, required } from './provider.ts'

/** The options of `oidc`. */
export interface OidcOptions extends Omit<ProviderOptions, 'clientSecret'> {
  /** The provider's issuer URL, under which it publishes `/.well-known/openid-configuration`. */
  issuer: string | undefined
  clientSecret?: string | undefined
  /** In place of `clientSecret`. */
  privateKey?: PrivateKey | undefined
  /** What the consent page calls the provider. Default: its host. */
  name?: string | undefined
}

const OPTIONS: OptionNames<OidcOptions> = { ...PROVIDER_OPTIONS, issuer: true, privateKey: true, name: true }

/**
 * Signs people in with any OpenID Connect provider, such as Okta, Auth0 or Keycloak.
 *
 * @example
 * oidc({ issuer: 'https://sso.example.com', clientId: 'notes', clientSecret: process.env.SSO_SECRET })
 */
export function oidc(options: OidcOptions): LoginProvider {
  checkOptions('oidc()', options, OPTIONS)
  const { privateKey } = options
  checkPrivateKey('oidc()', privateKey)
  const issuer = required('oidc()', 'issuer', options.issuer)
  if (!URL.canParse(issuer)) throw new TypeError('oidc(): `issuer` takes a whole URL, with a scheme.')
  const clientId = required('oidc()', 'clientId', options.clientId)
  const clientSecret = privateKey ? undefined : required('oidc()', 'clientSecret', options.clientSecret)
  const name = options.name ?? new URL(issuer).host
  return openIdProvider({ name, issuer, credentials: { clientId, clientSecret, privateKey } }, options)
}

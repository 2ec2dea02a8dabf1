import { OAuthError } from '../../auth/oauth-error.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { type Dialect, openIdProvider } from './openid.ts'
import { type LoginProvider, PROVIDER_OPTIONS, type ProviderOptions, required } from './provider.ts'

/** The options of `google`. */
export interface GoogleOptions extends ProviderOptions {
  /** Admits only the accounts of this Google Workspace domain. An address at the domain does not prove that. */
  domain?: string | undefined
  /** For a stand-in in tests. Default: `https://accounts.google.com`. */
  issuer?: string | undefined
}

const OPTIONS: OptionNames<GoogleOptions> = { ...PROVIDER_OPTIONS, domain: true, issuer: true }

/**
 * Signs people in with Google.
 *
 * @example
 * google({ clientId: process.env.GOOGLE_ID, clientSecret: process.env.GOOGLE_SECRET, domain: 'example.com' })
 */
export function google(options: GoogleOptions): LoginProvider {
  checkOptions('google()', options, OPTIONS)
  const domain = options.domain === undefined ? undefined : required('google()', 'domain', options.domain).toLowerCase()
  const issuer = options.issuer ?? 'https://accounts.google.com'
  const dialect: Dialect = {
    name: 'Google',
    issuer,
    issuerAlias: new URL(issuer).host,
    credentials: {
      clientId: required('google()', 'clientId', options.clientId),
      clientSecret: required('google()', 'clientSecret', options.clientSecret),
    },
    // Google has no offline_access scope, and gives a refresh token only when it has just asked for consent.
    parameters: { access_type: 'offline', prompt: 'consent', hd: domain },
    admit({ hd }) {
      if (domain && hd !== domain) throw new OAuthError('access_denied', `The account is not one of ${domain}.`)
    },
  }
  return openIdProvider(dialect, options)
}

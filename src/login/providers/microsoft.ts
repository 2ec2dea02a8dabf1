import { checkPrivateKey, type PrivateKey } from '../../auth/client-authentication.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { openIdProvider } from './openid.ts'
import { type LoginProvider, PROVIDER_OPTIONS, type ProviderOptions, required } from './provider.ts'

/** The options of `microsoft`. */
export interface MicrosoftOptions extends Omit<ProviderOptions, 'clientSecret'> {
  /** Whose people may sign in: a tenant's id or domain, or `organizations`, `consumers` or `common`. */
  tenant: string | undefined
  clientSecret?: string | undefined
  /** A certificate's key and `thumbprint`, in place of `clientSecret`. */
  privateKey?: PrivateKey | undefined
  /** For a national cloud. Default: `https://login.microsoftonline.com`. */
  authority?: string | undefined
}

const OPTIONS: OptionNames<MicrosoftOptions> = { ...PROVIDER_OPTIONS, tenant: true, privateKey: true, authority: true }

/**
 * Signs people in with Microsoft Entra ID. The subject is the person's object id, as the admin center shows it.
 *
 * @example
 * microsoft({ tenant: 'contoso.com', clientId: process.env.ENTRA_ID, clientSecret: process.env.ENTRA_SECRET })
 */
export function microsoft(options: MicrosoftOptions): LoginProvider {
  checkOptions('microsoft()', options, OPTIONS)
  checkPrivateKey('microsoft()', options.privateKey)
  const tenant = required('microsoft()', 'tenant', options.tenant).toLowerCase()
  if (!/^[a-z\d][a-z\d.-]*$/.test(tenant))
    throw new TypeError("microsoft(): `tenant` is a tenant's id or domain, not a URL.")
  const { origin } = new URL(options.authority ?? 'https://login.microsoftonline.com')
  const privateKey = options.privateKey && {
    ...options.privateKey,
    audience: options.privateKey.audience ?? 'token_endpoint',
  }
  const credentials = {
    clientId: required('microsoft()', 'clientId', options.clientId),
    clientSecret: privateKey ? undefined : required('microsoft()', 'clientSecret', options.clientSecret),
    privateKey,
  }
  return openIdProvider(
    { name: 'Microsoft', issuer: `${origin}/${tenant}/v2.0`, credentials, subjectClaim: 'oid' },
    options,
  )
}

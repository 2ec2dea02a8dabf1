import { type JsonReply, requestJson, trustedNetwork } from '../../auth/network.ts'
import { OAuthError } from '../../auth/oauth-error.ts'
import { parseScopes } from '../../auth/scopes.ts'
import { readJson } from '../../protocol/json.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { type Application, redeemCode, refreshTokens, signInPage } from './code-flow.ts'
import {
  DEFAULT_TIMEOUT,
  type Identity,
  type LoginProvider,
  PROVIDER_OPTIONS,
  type ProviderOptions,
  type ProviderTokens,
  required,
  textOrNothing,
} from './provider.ts'

/** The options of `github`. */
export interface GithubOptions extends ProviderOptions {
  /** The address of a GitHub Enterprise host. Default: `https://github.com`. */
  url?: string | undefined
  /** Its REST API. Default: the `api.` host for github.com and ghe.com, else `/api/v3` under `url`. */
  apiUrl?: string | undefined
}

const OPTIONS: OptionNames<GithubOptions> = { ...PROVIDER_OPTIONS, url: true, apiUrl: true }

/**
 * Signs people in with GitHub, through an OAuth app or a GitHub App. The subject is the account's numeric id.
 *
 * @example
 * github({ clientId: process.env.GITHUB_ID, clientSecret: process.env.GITHUB_SECRET, scopes: ['read:org'] })
 */
export function github(options: GithubOptions): LoginProvider {
  checkOptions('github()', options, OPTIONS)
  const network = trustedNetwork(options.fetch, options.timeoutMs ?? DEFAULT_TIMEOUT)
  const { origin, host } = network.vet(options.url ?? 'https://github.com', 'github(): `url`')
  const defaultApi = /^github\.com$|\.ghe\.com$/.test(host) ? `https://api.${host}` : `${origin}/api/v3`
  const api = network.vet(options.apiUrl ?? defaultApi, 'github(): `apiUrl`').href.replace(/\/$/, '')
  const application: Application = {
    network,
    clientId: required('github()', 'clientId', options.clientId),
    clientSecret: required('github()', 'clientSecret', options.clientSecret),
    server: {
      issuer: `${origin}/login/oauth`,
      authorization_endpoint: `${origin}/login/oauth/authorize`,
      token_endpoint: `${origin}/login/oauth/access_token`,
      token_endpoint_auth_methods_supported: ['client_secret_post'],
    },
  }
  const scope = [...new Set(['user:email', ...parseScopes(options.scopes)])].join(' ')

  async function get(path: string, { accessToken }: ProviderTokens): Promise<JsonReply> {
    const headers = {
      authorization: `Bearer ${accessToken}`,
      accept: 'application/vnd.github+json',
      'user-agent': 'pipit-mcp',
    }
    const reply = await requestJson(network, new URL(api + path), { headers }, [accessToken])
    if (reply.status === 401) throw new OAuthError('invalid_token', 'GitHub no longer accepts the token.')
    // GitHub reports a rate limit as a 403 too. Taken for a refusal, it would cost the person their email address.
    const isLimited =
      reply.headers.has('retry-after') ||
      reply.headers.get('x-ratelimit-remaining') === '0' ||
      /rate limit/i.test(reply.text)
    if (reply.status === 200 || ([403, 404].includes(reply.status) && !isLimited)) return reply
    throw new OAuthError('unreachable', `${api}${path} answered with HTTP ${reply.status}.`)
  }

  async function identify(tokens: ProviderTokens): Promise<Identity> {
    const [user, emails] = await Promise.all([get('/user', tokens), get('/user/emails?per_page=100', tokens)])
    // The profile's `email` is whatever the person chose to show.
    const { id, login, name, email: _shown, ...profile } = user.body ?? {}
    if (!/^\d+$/.test(String(id)))
      throw new OAuthError('bad_response', `${api}/user answered with HTTP ${user.status} and no id.`)
    const addresses = emails.status === 200 ? [readJson(emails.text)].flat().map(Object) : []
    return {
      subject: String(id),
      issuer: origin,
      email: textOrNothing(addresses.find(({ primary, verified }) => primary === true && verified === true)?.email),
      name: textOrNothing(name),
      username: textOrNothing(login),
      claims: { id, login, name, ...profile },
    }
  }

  return {
    name: 'GitHub',
    signInPage: (attempt) => signInPage(application, attempt, { ...options.authorizationParameters, scope }),
    async redeem(callback, attempt) {
      const tokens = await redeemCode(application, callback, attempt)
      return { tokens, identity: await identify(tokens) }
    },
    refresh: (refreshToken) => refreshTokens(application, refreshToken),
    identify,
  }
}

import type { Principal } from '../protocol/principal.ts'
import { type Awaitable, adopt, andThen, attempt } from '../runtime/awaitable.ts'
import { redactError } from '../runtime/redact.ts'
import type { HttpAdapter, HttpHead, HttpHeaders } from './adapter.ts'
import { ANONYMOUS, type AuthHost, type AuthPolicy, RESOURCE_METADATA, type Verdict } from './auth-policy.ts'
import { publicPath } from './origins.ts'
import type { HttpRoute } from './routes.ts'

/** Decides who a request is from before any work is done for it. `Host` must have been checked. */
export interface Gate {
  /** The paths that its policies serve. */
  readonly routes: readonly HttpRoute[]
  /** Its policies' ways to tell that a principal has been revoked. */
  readonly revocationChecks: readonly NonNullable<AuthPolicy['isRevoked']>[]
  /** The caller, which may be `ANONYMOUS`; or `undefined`, once it has sent a refusal. Never throws. */
  admit(adapter: HttpAdapter, headers: HttpHeaders): Awaitable<Principal | undefined>
  /** Whether a request is for this endpoint's protected resource metadata, and not for a neighbour's. */
  isForMetadata(request: HttpHead): boolean
  serveMetadata(adapter: HttpAdapter, headers: HttpHeaders): Promise<void>
  /** The `WWW-Authenticate` value of a 403 for want of these scopes. */
  scopeChallenge(adapter: HttpHead, scopes: readonly string[]): string
}

/** A request that no policy accepts gets the first of these that any of them found. */
const REFUSALS = {
  failed: [503, 'temporarily_unavailable', 'The credentials could not be checked. Try again shortly.'],
  throttled: [429, 'slow_down', 'Too many wrong credentials have come from your address. Try again shortly.'],
  malformed: [
    400,
    'invalid_request',
    'The credentials cannot be read. Send them as "Authorization: <scheme> <value>".',
  ],
  invalid: [401, 'invalid_token', 'The credentials are wrong, expired or meant for another server. Sign in again.'],
  absent: [401, 'unauthorized', 'This server needs credentials. Sign in, or send an Authorization header.'],
} as const
const REFUSING_VERDICTS = ['throttled', 'malformed', 'invalid'] as const

/** `path` is the endpoint's own, if it has only one. `onRefusal` is told of each refusal. */
export function createGate(
  auth: AuthPolicy | readonly AuthPolicy[],
  host: Omit<AuthHost, 'resourcePath'>,
  path: string | undefined,
  onRefusal: (request: HttpHead, status: number) => void,
): Gate {
  const { publicUrl, originOf, report } = host
  const given = [auth].flat()
  if (given.length === 0 || given.some((policy) => typeof policy?.authenticate !== 'function')) {
    throw new TypeError('`auth` must be a policy, such as bearer({ verify }), or a list of at least one.')
  }
  const endpoint = publicPath(publicUrl) ?? path
  const resourcePath = endpoint?.replace(/^\/$/, '') ?? ''
  const policies = given.map((policy) => policy.setup?.({ ...host, resourcePath }) ?? policy)
  const routes = policies.flatMap((policy) => policy.routes ?? [])
  const issuerLists = policies.map((policy) => policy.authorizationServers ?? [])
  const hasIssuers = issuerLists.some((list) => typeof list === 'function' || list.length > 0)
  const challenges = [...new Set(policies.flatMap((policy) => policy.challenge ?? []))]
  const supported = [...new Set(policies.flatMap((policy) => policy.scopesSupported ?? []))].filter(
    (scope) => scope !== 'offline_access',
  )

  function bearerChallenge(request: HttpHead, error: string | undefined, scopes: readonly string[]): string {
    const suffix = endpoint ?? pathOf(request)
    const metadata = hasIssuers && originOf(request) + RESOURCE_METADATA + (suffix === '/' ? '' : suffix)
    const parameters = Object.entries({ error, scope: scopes.join(' '), resource_metadata: metadata }).flatMap(
      ([name, value]) => (value ? `${name}="${value.replace(/[^ -~]/g, '?').replace(/["\\]/g, '\\$&')}"` : []),
    )
    return `Bearer ${parameters.join(', ') || 'realm="mcp"'}`
  }

  function refuse(adapter: HttpAdapter, headers: HttpHeaders, reason: keyof typeof REFUSALS, id?: string): undefined {
    const [status, error, description] = REFUSALS[reason]
    const sent: HttpHeaders = { ...headers, 'content-type': 'application/json', 'cache-control': 'no-store' }
    if (reason === 'failed' || reason === 'throttled') sent['retry-after'] = '5'
    else if (challenges.length > 0) {
      const bearer = bearerChallenge(adapter, reason === 'absent' ? undefined : error, supported)
      // Some clients read only the first challenge, and only this one can lead them to a sign-in.
      const first = challenges.includes('Bearer') ? [bearer] : []
      sent['www-authenticate'] = [...first, ...challenges.filter((other) => other !== 'Bearer')].join(', ')
    }
    const error_description = id ? `${description} (error ${id})` : description
    onRefusal(adapter, status)
    adapter.respond(status, sent, JSON.stringify({ error, error_description }))
  }

  function admit(adapter: HttpAdapter, headers: HttpHeaders): Awaitable<Principal | undefined> {
    const refused: Verdict[] = []
    let failure: string | undefined
    const next = (index: number): Awaitable<Principal | undefined> => {
      const policy = policies[index]
      if (!policy) {
        if (failure !== undefined) return refuse(adapter, headers, 'failed', failure)
        const reason = REFUSING_VERDICTS.find((verdict) => refused.includes(verdict))
        if (reason) return refuse(adapter, headers, reason)
        return refused.includes(ANONYMOUS) ? ANONYMOUS : refuse(adapter, headers, 'absent')
      }
      const verdict = consult(policy, adapter, (error) => {
        failure = report(error)
      })
      return andThen(verdict, (found) => {
        if (typeof found === 'object' && found !== ANONYMOUS) return found
        refused.push(found)
        return next(index + 1)
      })
    }
    return next(0)
  }

  function isForMetadata(request: HttpHead): boolean {
    if (!hasIssuers || !request.target.startsWith(RESOURCE_METADATA)) return false
    const suffix = pathOf(request).slice(RESOURCE_METADATA.length)
    return !suffix || (endpoint ? suffix === endpoint || suffix === path : suffix[0] === '/')
  }

  async function serveMetadata(adapter: HttpAdapter, headers: HttpHeaders): Promise<void> {
    const suffix = endpoint ?? pathOf(adapter).slice(RESOURCE_METADATA.length)
    const origin = originOf(adapter)
    let found: (readonly string[])[]
    try {
      found = await Promise.all(issuerLists.map((list) => (typeof list === 'function' ? list(origin) : list)))
    } catch (error) {
      return refuse(adapter, headers, 'failed', report(error))
    }
    const document = {
      resource: origin + suffix.replace(/^\/$/, ''),
      authorization_servers: [...new Set(found.flat())],
      bearer_methods_supported: ['header'],
      scopes_supported: supported.length > 0 ? supported : undefined,
    }
    adapter.respond(200, { ...headers, 'content-type': 'application/json' }, JSON.stringify(document))
  }

  return {
    routes,
    revocationChecks: policies.flatMap((policy) => policy.isRevoked?.bind(policy) ?? []),
    admit,
    isForMetadata,
    serveMetadata,
    scopeChallenge: (adapter, scopes) => bearerChallenge(adapter, 'insufficient_scope', scopes),
  }
}

export function pathOf(request: HttpHead): string {
  const { target } = request
  const query = target.indexOf('?')
  return query < 0 ? target : target.slice(0, query)
}

/** Any header that the policy reads may be a secret, and is kept out of the error if it throws. */
function consult(policy: AuthPolicy, adapter: HttpHead, fail: (error: Error) => void): Awaitable<Verdict> {
  const read: string[] = []
  const header = (name: string): string | undefined => {
    const value = adapter.header(name.toLowerCase())
    if (value) read.push(value)
    return value
  }
  const request = { method: adapter.method, target: adapter.target, remoteAddress: adapter.remoteAddress, header }
  return attempt(
    () => andThen(adopt(policy.authenticate(request)), checked),
    (error) => {
      const words = read.flatMap((value) => [value, value.slice(value.indexOf(' ') + 1)])
      fail(redactError(error, [...words, adapter.target.slice(pathOf(adapter).length)]))
      return undefined
    },
  )
}

/** Untyped code may return anything, and only a well-formed principal may open the gate. */
function checked(verdict: Verdict): Verdict {
  if (!verdict) return undefined
  if (verdict === 'invalid' || verdict === 'malformed' || verdict === 'throttled' || verdict === ANONYMOUS)
    return verdict
  if (typeof verdict.subject !== 'string' || verdict.subject === '' || !Array.isArray(verdict.scopes)) {
    throw new TypeError(
      'A principal needs a non-empty string as `subject` and a list as `scopes`. Return both, or undefined.',
    )
  }
  return verdict.expiresAt === undefined || verdict.expiresAt > Date.now() ? verdict : 'invalid'
}

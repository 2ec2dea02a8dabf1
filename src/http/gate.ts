import type { Principal } from '../protocol/principal.ts'
import { type Awaitable, adopt, andThen, attempt } from '../runtime/awaitable.ts'
import { ANONYMOUS, type AuthPolicy, RESOURCE_METADATA, type Verdict } from './auth-policy.ts'
import { LOOPBACK_HOST, publicPath } from './origins.ts'
import { redactError } from './redact.ts'
import type { HttpHead, HttpHeaders, HttpShell } from './shell.ts'

export interface GateOptions {
  auth: AuthPolicy | readonly AuthPolicy[]
  /** The endpoint as clients see it, or only its origin. */
  publicUrl?: URL
  /** The endpoint's path, if it has only one. */
  path?: string
  /** Logs an error, and returns the id under which it did. */
  report(error: unknown): string
}

/** Decides who a request is from before any work is done for it. `Host` must have been checked. */
export interface Gate {
  /** The caller, which may be `ANONYMOUS`; or `undefined`, once it has sent a refusal. Never throws. */
  admit(shell: HttpShell, headers: HttpHeaders): Awaitable<Principal | undefined>
  /** Answers a request for the protected resource metadata, and says whether this was one. */
  serveMetadata(shell: HttpShell, headers: HttpHeaders): boolean
  /** The `WWW-Authenticate` value of a 403 for want of these scopes. */
  scopeChallenge(shell: HttpHead, scopes: readonly string[]): string
}

/** A request that no policy accepts gets the first of these that any of them found. */
const REFUSALS = {
  failed: [503, 'temporarily_unavailable', 'The credentials could not be checked. Try again shortly.'],
  malformed: [
    400,
    'invalid_request',
    'The credentials cannot be read. Send them as "Authorization: <scheme> <value>".',
  ],
  invalid: [401, 'invalid_token', 'The credentials are wrong, expired or meant for another server. Sign in again.'],
  absent: [401, 'unauthorized', 'This server needs credentials. Sign in, or send an Authorization header.'],
} as const

export function createGate({ auth, publicUrl, path, report }: GateOptions): Gate {
  const policies = [auth].flat()
  if (policies.length === 0 || policies.some((policy) => typeof policy?.authenticate !== 'function')) {
    throw new TypeError('`auth` must be a policy, such as bearer({ verify }), or a list of at least one.')
  }
  const issuers = [...new Set(policies.flatMap((policy) => policy.authorizationServers ?? []))]
  const challenges = [...new Set(policies.flatMap((policy) => policy.challenge ?? []))]
  const supported = [...new Set(policies.flatMap((policy) => policy.scopesSupported ?? []))].filter(
    (scope) => scope !== 'offline_access',
  )
  const endpoint = publicPath(publicUrl) ?? path

  function originOf(request: HttpHead): string {
    const host = request.header('host') ?? 'localhost'
    return publicUrl?.origin ?? `${LOOPBACK_HOST.test(host) ? 'http' : 'https'}://${host}`
  }

  function bearerChallenge(request: HttpHead, error: string | undefined, scopes: readonly string[]): string {
    const suffix = endpoint ?? pathOf(request)
    const metadata = issuers.length > 0 && originOf(request) + RESOURCE_METADATA + (suffix === '/' ? '' : suffix)
    const parameters = Object.entries({ error, scope: scopes.join(' '), resource_metadata: metadata }).flatMap(
      ([name, value]) => (value ? `${name}="${value.replace(/[^ -~]/g, '?').replace(/["\\]/g, '\\$&')}"` : []),
    )
    return `Bearer ${parameters.join(', ') || 'realm="mcp"'}`
  }

  function refuse(shell: HttpShell, headers: HttpHeaders, reason: keyof typeof REFUSALS, id?: string): undefined {
    const [status, error, description] = REFUSALS[reason]
    const sent: HttpHeaders = { ...headers, 'content-type': 'application/json', 'cache-control': 'no-store' }
    if (reason === 'failed') sent['retry-after'] = '5'
    else if (challenges.length > 0) {
      const bearer = bearerChallenge(shell, reason === 'absent' ? undefined : error, supported)
      // Some clients read only the first challenge, and only this one can lead them to a sign-in.
      const first = challenges.includes('Bearer') ? [bearer] : []
      sent['www-authenticate'] = [...first, ...challenges.filter((other) => other !== 'Bearer')].join(', ')
    }
    const error_description = id ? `${description} (error ${id})` : description
    shell.respond(status, sent, JSON.stringify({ error, error_description }))
  }

  function admit(shell: HttpShell, headers: HttpHeaders): Awaitable<Principal | undefined> {
    const refused: Verdict[] = []
    let failure: string | undefined
    const next = (index: number): Awaitable<Principal | undefined> => {
      const policy = policies[index]
      if (!policy) {
        if (failure !== undefined) return refuse(shell, headers, 'failed', failure)
        if (refused.includes('malformed')) return refuse(shell, headers, 'malformed')
        if (refused.includes('invalid')) return refuse(shell, headers, 'invalid')
        return refused.includes(ANONYMOUS) ? ANONYMOUS : refuse(shell, headers, 'absent')
      }
      const verdict = consult(policy, shell, (error) => {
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

  function serveMetadata(shell: HttpShell, headers: HttpHeaders): boolean {
    if (shell.method !== 'GET' || issuers.length === 0 || !shell.target.startsWith(RESOURCE_METADATA)) return false
    const suffix = pathOf(shell).slice(RESOURCE_METADATA.length)
    if (suffix && (endpoint ? suffix !== endpoint && suffix !== path : suffix[0] !== '/')) return false
    const document = {
      resource: originOf(shell) + (endpoint ?? suffix).replace(/^\/$/, ''),
      authorization_servers: issuers,
      bearer_methods_supported: ['header'],
      scopes_supported: supported.length > 0 ? supported : undefined,
    }
    shell.respond(200, { ...headers, 'content-type': 'application/json' }, JSON.stringify(document))
    return true
  }

  return {
    admit,
    serveMetadata,
    scopeChallenge: (shell, scopes) => bearerChallenge(shell, 'insufficient_scope', scopes),
  }
}

function pathOf(request: HttpHead): string {
  return request.target.split('?', 1)[0] as string
}

/** Any header that the policy reads may be a secret, and is kept out of the error if it throws. */
function consult(policy: AuthPolicy, shell: HttpHead, fail: (error: Error) => void): Awaitable<Verdict> {
  const read: string[] = []
  const header = (name: string): string | undefined => {
    const value = shell.header(name.toLowerCase())
    if (value) read.push(value)
    return value
  }
  const request = { method: shell.method, target: shell.target, remoteAddress: shell.remoteAddress, header }
  return attempt(
    () => andThen(adopt(policy.authenticate(request)), checked),
    (error) => {
      const words = read.flatMap((value) => [value, value.slice(value.indexOf(' ') + 1)])
      fail(redactError(error, [...words, shell.target.slice(pathOf(shell).length)]))
      return undefined
    },
  )
}

/** Untyped code may return anything, and only a well-formed principal may open the gate. */
function checked(verdict: Verdict): Verdict {
  if (!verdict) return undefined
  if (verdict === 'invalid' || verdict === 'malformed' || verdict === ANONYMOUS) return verdict
  if (typeof verdict.subject !== 'string' || verdict.subject === '' || !Array.isArray(verdict.scopes)) {
    throw new TypeError(
      'A principal needs a non-empty string as `subject` and a list as `scopes`. Return both, or undefined.',
    )
  }
  return verdict.expiresAt === undefined || verdict.expiresAt > Date.now() ? verdict : 'invalid'
}

import { parseScopes, withImplied } from '../../auth/scopes.ts'
import { readJson, writeJson } from '../../protocol/json.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { redactError } from '../../runtime/redact.ts'
import type { Allowance, AllowContext, LoginOptions } from '../options.ts'
import type { Identity } from '../providers/provider.ts'
import type { Grant } from './grant.ts'

const ALLOWANCE: OptionNames<Allowance> = { scopes: true, claims: true }
/** Clients ask for these out of habit. They mean nothing here: a refresh token is always given. */
const IGNORED_SCOPES = ['offline_access', 'openid', 'profile', 'email']

/** What `allow` gives the person, or `undefined` if it turns them away. */
export async function askAllow(
  options: LoginOptions,
  identity: Identity,
  context: AllowContext,
): Promise<Grant['allowed'] | undefined> {
  let answer: Awaited<ReturnType<LoginOptions['allow']>>
  try {
    answer = await options.allow(structuredClone(identity), context)
  } catch (error) {
    throw redactError(error, [context.providerToken])
  }
  if (!answer) return undefined
  const allowance = answer === true ? {} : answer
  checkOptions('What `allow` returned', allowance, ALLOWANCE)
  return {
    scopes: withImplied(parseScopes(allowance.scopes), options.scopeHierarchy ?? {}),
    claims: readJson(writeJson(allowance.claims ?? {})) as Record<string, unknown>,
  }
}

/** The scopes in a request, or `undefined` if it names none of ours. */
export function scopesIn(scope: string | undefined): string[] | undefined {
  const scopes = [...new Set(parseScopes(scope))]
  return scopes.some((name) => !IGNORED_SCOPES.includes(name))
    ? scopes.filter((name) => name !== 'offline_access')
    : undefined
}

/** Those of the allowed scopes that each of the requests covers. */
export function grantedScopes(
  options: LoginOptions,
  allowed: readonly string[],
  requests: readonly (string[] | undefined)[],
): string[] {
  const limits = requests.flatMap((scopes) => (scopes ? [withImplied(scopes, options.scopeHierarchy ?? {})] : []))
  return allowed.filter((scope) => limits.every((limit) => limit.includes(scope)))
}

// Makes an operation's HTTP request from a call's arguments.
import { type Exchange, ToolError } from '../../../index.ts'
import type { Endpoint, Operation } from '../document/operation.ts'
import { type Data, isObject, memberOf } from '../document/values.ts'
import { contentOf, refuseForeignNames } from './body.ts'
import { type Credentials, isHeaderValue, type Slot } from './credentials.ts'
import type { Layout, PlacedParameter } from './layout.ts'
import { requireFlatSize } from './limits.ts'
import { fixedQueryOf, pathFiller } from './path.ts'
import type { ApiRequest } from './send.ts'
import { escaped, type Pair, queryOf, styledPairs, styledText, verbatim } from './styles.ts'

/** All that is needed to call one operation. It holds no part of the document, which can then be freed. */
export interface Plan extends Endpoint, Pick<Operation, 'accept' | 'security'> {
  readonly layout: Layout
  readonly server: URL
  /** The parameters and fields that are closed to arguments. */
  readonly slots: readonly Slot[]
}

export type BuildRequest = (args: Data, ex: Exchange) => Promise<ApiRequest>

export function requestBuilder(plan: Plan, credentials: Credentials, endpoints: readonly Endpoint[]): BuildRequest {
  const { method, server, layout } = plan
  const supply = credentials.supplierFor(plan, plan.slots)
  const fillPath = pathFiller(plan, endpoints)
  const base = server.origin + server.pathname.replace(/\/+$/, '')
  const fixedQuery = [server.search.slice(1), fixedQueryOf(plan)].filter(Boolean)
  const fixedNames = [...new URLSearchParams(fixedQuery.join('&')).keys()]
  const fixedSecrets = [...server.searchParams.values()]
  const reserved = { query: [...credentials.namesIn('query'), ...fixedNames], cookie: credentials.namesIn('cookie') }

  return async (args, ex) => {
    const variables = new Map<string, string>()
    const headers: Record<string, string> = { accept: plan.accept }
    const pairs = { query: [] as Pair[], cookie: [] as Pair[], body: [] as Pair[] }

    for (const parameter of layout.parameters) {
      const { argument, name, in: location } = parameter
      const value = memberOf(args, argument) ?? undefined
      if (value === undefined) continue
      if (typeof value === 'object' && !parameter.isJson) requireFlatSize(`"${argument}"`, value)
      if (location === 'path') variables.set(name, styledText(name, value, parameter, escaped))
      else if (location === 'header') headers[name.toLowerCase()] = headerText(value, parameter)
      else {
        const written = styledPairs(name, value, parameter, escaped)
        if (isObject(value)) refuseForeignNames(name, written, reserved[location])
        pairs[location] = pairs[location].concat(written)
      }
    }

    const supplied = await supply(ex)
    for (const { in: location, name, value } of supplied) {
      if (location === 'path') variables.set(name, escaped(value))
      else if (location === 'header') headers[name.toLowerCase()] = value
      else if (location === 'query') pairs.query.push([name, escaped(value)])
      else if (location === 'cookie') pairs.cookie.push([name, value.replace(/[^!-~]|[",;\\]/gu, escaped)])
      else pairs.body.push([name, value])
    }
    if (pairs.cookie.length > 0) headers.cookie = withCookies(headers.cookie, pairs.cookie)
    const content = contentOf(layout, args, pairs.body)
    if (content) headers['content-type'] = content.type

    const query = [...fixedQuery, queryOf(pairs.query)].filter(Boolean).join('&')
    return {
      url: new URL(`${base}${fillPath(variables)}${query && '?'}${query}`),
      method,
      headers,
      body: content?.data,
      secrets: [...fixedSecrets, ...supplied.flatMap(({ secrets }) => secrets)],
      hasSecretBody: pairs.body.length > 0,
    }
  }
}

function headerText(value: unknown, parameter: PlacedParameter): string {
  const text = styledText(parameter.name, value, parameter, verbatim)
  if (isHeaderValue(text)) return text
  throw new ToolError(
    `"${parameter.argument}" is sent as a header, so it cannot hold a line break or a letter beyond Latin-1.`,
  )
}

/** The author's own Cookie header comes first, and keeps its names. */
function withCookies(own: string | undefined, cookies: readonly Pair[]): string {
  const kept = own?.split(/; */) ?? []
  const added = cookies.filter(([name]) => !kept.some((cookie) => cookie.startsWith(`${escaped(name)}=`)))
  return [...kept, ...added.map(([name, text]) => `${escaped(name)}=${text}`)].join('; ')
}

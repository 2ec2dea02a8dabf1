import type { OpenApiOptions } from '../options.ts'
import { PATH_VARIABLE } from './api.ts'
import type { Operation } from './operation.ts'
import { listOf, memberOf, objectOf, textOf } from './values.ts'

/** Checks the `baseUrl` option. An error never repeats it, since it may hold a key. */
export function checkedBaseUrl(given: string | URL): URL {
  const url = webUrl(String(given).trim())
  if (!url) throw new TypeError('openapi(): "baseUrl" must start with http:// or https://.')
  if (url.username || url.password) {
    throw new TypeError('openapi(): "baseUrl" holds a user name or password. Give them in "credentials" or "headers".')
  }
  return url
}

/** The URL of the first of an operation's servers that has a whole one. Throws if none has. */
export function serverOf({ servers }: Operation, options: OpenApiOptions, documentUrl: URL | undefined): URL {
  const addresses = servers.length > 0 ? servers.map((server) => addressOf(server, options)) : ['/']
  for (const address of addresses) {
    const url = address.includes('{') ? undefined : webUrl(address.replace(/^(?=\/\/)/, 'https:'), documentUrl)
    if (url) return url
  }
  const [first] = addresses
  const example = first?.startsWith('/') ? `, such as "https://api.example.com${first.replace(/\/$/, '')}"` : ''
  throw new Error(`The document's server, "${first}", is not a whole HTTP URL. Give "baseUrl"${example}.`)
}

/** The names of the variables that these servers have. */
export function variablesOf({ servers }: Operation): string[] {
  return servers.flatMap((server) =>
    Array.from(String(textOf(objectOf(server).url)).matchAll(PATH_VARIABLE), ([, name]) => name as string),
  )
}

function addressOf(server: unknown, { serverVariables }: OpenApiOptions): string {
  const { url, variables } = objectOf(server)
  return (textOf(url) ?? '/').replace(PATH_VARIABLE, (whole, name: string) => {
    const declared = objectOf(memberOf(variables, name))
    const value = memberOf(serverVariables, name) ?? declared.default ?? listOf(declared.enum)[0]
    return typeof value === 'string' || typeof value === 'number' ? String(value) : whole
  })
}

function webUrl(address: string, base?: URL): URL | undefined {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined
}

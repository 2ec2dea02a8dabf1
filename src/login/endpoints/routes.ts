import type { HttpRoute } from '../../http/routes.ts'
import { type Addresses, PATHS } from '../addresses.ts'
import type { ClientDirectory } from '../clients/directory.ts'
import type { Authority } from '../grants/authority.ts'
import type { LoginOptions } from '../options.ts'
import { errorPage } from '../pages/error.ts'
import { Refusal } from '../refusal.ts'
import { jsonRefusal, OPEN_TO_PAGES, refusalFor } from './messages.ts'
import { metadata } from './metadata.ts'
import { register } from './register.ts'
import type { SignIn } from './sign-in.ts'
import { revoke, token } from './token.ts'

type Method = 'GET' | 'POST'
type Answer = (
  request: Request,
  addresses: Addresses,
  remoteAddress: string | undefined,
) => Response | Promise<Response>

export interface RouteParts {
  options: LoginOptions
  serverName: string
  signIn: SignIn
  clients: ClientDirectory
  authority: Authority
  addressesOf(request: Request): Addresses
  report(error: unknown): string
}

/** The authorization server's HTTP face. */
export function loginRoutes({
  options,
  serverName,
  signIn,
  clients,
  authority,
  addressesOf,
  report,
}: RouteParts): HttpRoute[] {
  const base = options.basePath ?? ''

  function route(
    path: string,
    method: Method,
    answer: Answer,
    refuse: (refusal: Refusal, request: Request) => Response,
  ): HttpRoute {
    return {
      matches: (requested) => requested === path,
      async handle(request, { remoteAddress }) {
        if (request.method !== method) {
          const response = refuse(
            new Refusal('invalid_request', `This address takes only ${method} requests.`, 405),
            request,
          )
          response.headers.set('allow', method)
          return response
        }
        try {
          return await answer(request, addressesOf(request), remoteAddress)
        } catch (error) {
          return refuse(refusalFor(error, report), request)
        }
      },
    }
  }

  const forPeople = (path: string, method: Method, answer: Answer): HttpRoute =>
    route(path, method, answer, (refusal) => errorPage(refusal, serverName))

  function forPrograms(path: string, method: Method, answer: Answer): HttpRoute {
    const { matches, handle } = route(path, method, answer, jsonRefusal)
    return {
      matches,
      handle: (request, client) => (request.method === 'OPTIONS' ? preflight(method) : handle(request, client)),
    }
  }

  const routes = [
    forPrograms(`/.well-known/oauth-authorization-server${base}`, 'GET', (_request, addresses) =>
      metadata(addresses, options),
    ),
    forPeople(base + PATHS.authorize, 'GET', (request, addresses) => signIn.askConsent(request, addresses)),
    forPeople(base + PATHS.consent, 'POST', (request, addresses, from) => signIn.takeConsent(request, addresses, from)),
    forPeople(base + PATHS.callback, 'GET', (request, addresses) => signIn.finish(request, addresses)),
    forPrograms(base + PATHS.token, 'POST', (request, addresses) => token(request, addresses, clients, authority)),
    forPrograms(base + PATHS.revoke, 'POST', (request, addresses) => revoke(request, addresses, clients, authority)),
  ]
  if (options.dynamicRegistration === false) return routes
  return [
    ...routes,
    forPrograms(base + PATHS.register, 'POST', (request, _addresses, from) => register(request, from, clients)),
  ]
}

function preflight(method: Method): Response {
  const allowed = {
    'access-control-allow-methods': method,
    'access-control-allow-headers': 'authorization, content-type, mcp-protocol-version, *',
  }
  return new Response(null, { status: 204, headers: { ...OPEN_TO_PAGES, ...allowed } })
}

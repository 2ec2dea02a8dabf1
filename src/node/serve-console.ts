import { type ConsoleSignInOptions, consoleFetchHandler } from '../console/index.ts'
import { publicPath } from '../http/origins.ts'
import type { HttpRoute } from '../http/routes.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'

const OPTIONS: OptionNames<ConsoleSignInOptions> = { issuer: true, clientId: true }
const PAGE = /^\/console\/?$/

export interface ConsoleRoute extends HttpRoute {
  /** The page's URL, given the origin that the server listens on. */
  urlAt(origin: string): string
}

/** Serves the console at `/console`, for the endpoint at `path`. */
export function consoleRoute(
  path: string,
  given: string | URL | undefined,
  settings: true | ConsoleSignInOptions,
): ConsoleRoute {
  const signIn = settings === true ? {} : settings
  checkOptions('serve(): console', signIn, OPTIONS)
  if (PAGE.test(path)) throw new TypeError('The console is served at /console. Give the endpoint another path.')
  const publicUrl = URL.canParse(String(given)) ? new URL(String(given)) : undefined
  const shownPath = publicPath(publicUrl) ?? path
  const proxyPrefix = shownPath.endsWith(path) ? shownPath.slice(0, -path.length) : ''
  return {
    matches: (requested) => PAGE.test(requested),
    handle: consoleFetchHandler({ ...signIn, endpoint: shownPath }),
    // With a `publicUrl`, a page from the loopback address may not call the endpoint.
    urlAt: (origin) => `${publicUrl?.origin ?? origin}${proxyPrefix}/console`,
  }
}

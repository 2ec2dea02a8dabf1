import type { RequestListener } from 'node:http'
import { consoleNodeHandler } from '../console/index.ts'
import type { HttpOptions } from '../http/options.ts'
import { Origins, publicPath } from '../http/origins.ts'
import type { HttpHead } from '../http/shell.ts'
import { NodeShell } from './shell.ts'

const ROUTE = /^\/console\/?(\?|$)/

export interface ServedConsole {
  handle: RequestListener
  /** The page's URL, given the origin that the server listens on. */
  urlAt(origin: string): string
}

/** Answers `/console`, and leaves all else to the endpoint at `path`. */
export function consoleBeside(endpoint: RequestListener, path: string, options: HttpOptions): ServedConsole {
  if (ROUTE.test(path)) throw new TypeError('The console is served at /console. Give the endpoint another path.')
  const origins = new Origins(options)
  const { publicUrl } = origins
  const shownPath = publicPath(publicUrl) ?? path
  const proxyPrefix = shownPath.endsWith(path) ? shownPath.slice(0, -path.length) : ''
  const page = consoleNodeHandler({ endpoint: shownPath })
  return {
    handle(request, response): void {
      // A foreign host goes to the endpoint, which refuses it in its own words.
      const isPage = ROUTE.test(request.url ?? '') && allows(origins, new NodeShell(request, response))
      if (isPage) page(request, response)
      else endpoint(request, response)
    },
    // With a `publicUrl`, a page from the loopback address may not call the endpoint.
    urlAt: (origin) => `${publicUrl?.origin ?? origin}${proxyPrefix}/console`,
  }
}

function allows(origins: Origins, request: HttpHead): boolean {
  try {
    origins.check(request, {})
    return true
  } catch {
    return false
  }
}

import { type ConsoleOptions, createSite } from './site.ts'

/** Takes node:http's request and response, of which it needs only this much. */
export type ConsoleNodeHandler = (
  request: { method?: string | undefined; url?: string | undefined },
  response: { writeHead(status: number, headers: Record<string, string>): { end(body?: Uint8Array): unknown } },
) => void

/**
 * Serves the console on any fetch runtime. It needs one route, at any path.
 *
 * @example
 * const page = consoleFetchHandler({ endpoint: '/mcp' })
 * app.get('/try', (context) => page(context.req.raw))
 */
export function consoleFetchHandler(options: ConsoleOptions): (request: Request) => Response {
  const site = createSite(options)
  return ({ method, url }) => {
    const { body, ...init } = site(method, url)
    return new Response(body, init)
  }
}

/**
 * Serves the console in a node:http server, Express or Fastify. It needs one route, at any path.
 *
 * @example
 * app.get('/try', consoleNodeHandler({ endpoint: '/mcp' }))
 */
export function consoleNodeHandler(options: ConsoleOptions): ConsoleNodeHandler {
  const site = createSite(options)
  return ({ method = 'GET', url = '' }, response) => {
    const { status, headers, body } = site(method, url)
    response.writeHead(status, headers).end(body)
  }
}

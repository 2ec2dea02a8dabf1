import type { IncomingMessage, ServerResponse } from 'node:http'
import { Endpoint } from '../http/endpoint.ts'
import { HTTP_OPTIONS, type HttpOptions } from '../http/options.ts'
import { checkOptions } from '../runtime/options.ts'
import type { Servable } from '../server/server.ts'
import { NodeAdapter } from './adapter.ts'

/** What `nodeHandler` gives: a request listener that can be closed. */
export interface NodeHandler extends AsyncDisposable {
  /**
   * The third argument is the body, where a framework has parsed it and left it elsewhere than in `request.body`.
   * A function there is Express's `next`, which gets requests for other paths than `path`.
   */
  (request: IncomingMessage, response: ServerResponse, bodyOrNext?: unknown): void
  /** Refuses new requests, waits for calls in flight, then ends every stream. */
  close(): Promise<void>
}

/** Serves a registry inside your own node:http server, Express or Fastify. */
export function nodeHandler(registry: Servable, options: HttpOptions = {}): NodeHandler {
  checkOptions('nodeHandler()', options, HTTP_OPTIONS)
  const endpoint = new Endpoint(registry, options)
  const close = (): Promise<void> => endpoint.close()
  const handler = (request: IncomingMessage, response: ServerResponse, bodyOrNext?: unknown): void => {
    const next = typeof bodyOrNext === 'function' ? (bodyOrNext as () => void) : undefined
    const adapter = new NodeAdapter(request, response, next ? undefined : bodyOrNext)
    if (next && !endpoint.owns(adapter)) next()
    else endpoint.handle(adapter)
  }
  return Object.assign(handler, { close, [Symbol.asyncDispose]: close })
}

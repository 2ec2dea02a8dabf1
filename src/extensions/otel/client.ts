import { type Attributes, context, propagation } from '@opentelemetry/api'
import { ClientError, type ClientExtension, ErrorCode, type Fields, ServerError } from '../../index.ts'
import { clipped, type End, networkOf, OTHER, recorder, type TelemetryOptions } from './operation.ts'

/** How many values of one attribute a client's metric takes. Models make names up, and servers choose codes. */
const DISTINCT_VALUES = 256

/** For a client's `extensions`: a span and a duration for each request, whose `_meta` carries the trace along. */
export function telemetryClient(options: TelemetryOptions = {}): ClientExtension {
  const start = recorder('client', options)
  const methods = new Vocabulary()
  const items = new Vocabulary()
  const codes = new Vocabulary()

  function failure(error: unknown, signal: AbortSignal | undefined): Omit<End, 'method' | 'item'> {
    if (error instanceof ServerError) {
      const statusCode = codes.admit(String(error.code))
      return { statusCode, errorType: statusCode, message: error.message }
    }
    if (signal?.aborted) return { errorType: 'cancelled' }
    if (error instanceof ClientError) return { errorType: error.code, message: error.message }
    return { errorType: error instanceof Error ? error.name : OTHER }
  }

  return {
    async around({ method, params }, next, { client, url, options: { signal } }) {
      const name = method === 'tools/call' || method === 'prompts/get' ? clipped(params.name) : undefined
      const operation = start({
        method,
        item: name,
        params,
        shared: { 'mcp.protocol.version': client.revision, ...networkOf(url !== undefined), ...(url && serverOf(url)) },
        parent: context.active(),
      })
      const _meta = { ...(params._meta as Fields | undefined) }
      propagation.inject(operation.context, _meta)
      let result: Fields
      try {
        result = await context.with(operation.context, () => next({ method, params: { ...params, _meta } }))
      } catch (error) {
        const hasMethod = !(error instanceof ServerError && error.code === ErrorCode.MethodNotFound)
        const known = {
          method: hasMethod ? methods.admit(method) : methods.known(method),
          item: name && items.known(name),
        }
        operation.end({ ...known, ...failure(error, signal) })
        throw error
      }
      const known = { method: methods.admit(method), item: name && items.admit(name) }
      operation.end(
        result.isError === true ? { ...known, errorType: 'tool_error' } : { ...known, result: () => result },
      )
      return result
    },
  }
}

function serverOf({ hostname, port, protocol }: URL): Attributes {
  const address = hostname.replace(/^\[|\]$/g, '')
  return { 'server.address': address, 'server.port': Number(port || (protocol === 'https:' ? 443 : 80)) }
}

/** The first so many distinct values. */
class Vocabulary {
  readonly #values = new Set<string>()

  admit(value: string): string {
    if (this.#values.size < DISTINCT_VALUES) this.#values.add(value)
    return this.known(value)
  }

  known(value: string): string {
    return this.#values.has(value) ? value : OTHER
  }
}

import {
  ErrorCode,
  type Exchange,
  type Fields,
  type Item,
  type Kind,
  NotFound,
  ProtocolError,
  type Resource,
  type ResourceTemplate,
  type Tool,
} from '../../index.ts'
import { call } from './calls/call.ts'
import type { HeldCalls } from './calls/held-calls.ts'
import { completerFor } from './completion.ts'
import type { Pool } from './pool.ts'

/** Makes the items that stand for an upstream's. None belongs to a connection: each use takes that of its caller. */
export class ProxiedItems {
  readonly #pool: Pool
  readonly #held: HeldCalls

  constructor(pool: Pool, held: HeldCalls) {
    this.#pool = pool
    this.#held = held
  }

  listed(kind: Kind, entry: Item['entry']): Item {
    if (kind === 'resource') return this.#resource(entry as Resource, (entry as Resource).uri, false)
    if (kind === 'template') {
      const ref = { type: 'ref/resource', uri: (entry as ResourceTemplate).uriTemplate }
      return { entry, complete: completerFor(this.#pool, ref), run: notFound }
    }
    const { name, inputSchema } = entry as Tool
    const method = kind === 'tool' ? 'tools/call' : 'prompts/get'
    return {
      entry,
      complete: completerFor(this.#pool, { type: `ref/${kind}`, name }, inputSchema),
      run: (args, ex) => this.#call(method, { name, arguments: args, _meta: ex.meta }, ex, inputSchema),
    }
  }

  unlisted(entry: Resource, template: ResourceTemplate | undefined): Item {
    return this.#resource(entry, template?.uriTemplate ?? entry.uri, template === undefined)
  }

  #resource(entry: Resource, completedAs: string, isPresumed: boolean): Item {
    const { uri } = entry
    return {
      entry,
      isPresumed,
      complete: completerFor(this.#pool, { type: 'ref/resource', uri: completedAs }),
      subscribe: (ex) => this.#pool.for(ex).subscribe(uri, ex),
      run: (_args, ex) =>
        this.#call('resources/read', { uri, _meta: ex.meta }, ex).catch((error) => {
          // Each era has a code of its own for this, and the caller may know the URI under a prefix.
          if (meansNotFound(error)) throw isPresumed ? new NotFound() : new NotFound(error.message)
          throw error
        }),
    }
  }

  #call(method: string, params: Fields, ex: Exchange, inputSchema?: Fields): Promise<never> {
    return call(this.#pool.for(ex), { method, params, inputSchema }, ex, this.#held) as Promise<never>
  }
}

function notFound(): never {
  throw new NotFound()
}

function meansNotFound(error: unknown): error is ProtocolError {
  if (!(error instanceof ProtocolError)) return false
  const namesUri = typeof (error.data as Fields | null | undefined)?.uri === 'string'
  return error.code === ErrorCode.ResourceNotFound || (error.code === ErrorCode.InvalidParams && namesUri)
}

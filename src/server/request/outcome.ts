// From what a handler returned or threw to what the client is sent.
import { ErrorCode, invalidParams, ProtocolError } from '../../protocol/errors.ts'
import { exceedsBytes } from '../../protocol/json.ts'
import { joinMembers, membersOf, objectJson, withMetaJson } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import { type CacheHints, type Fields, META, type Result } from '../../protocol/types.ts'
import type { CacheOptions } from '../catalog/declarations.ts'
import { maskedMessage, NotFound, ToolError, unknownResource } from '../errors.ts'
import type { ClientContext } from './client-context.ts'

/** How a request ended: with an error, or with a result and its JSON in the client's revision. */
export type Outcome =
  | { readonly result: Fields; readonly json: string; readonly error?: undefined }
  | { readonly error: ProtocolError; readonly result?: undefined; readonly json?: undefined }

/** The request whose outcome is being made. */
export interface AnsweredRequest {
  readonly method: string
  readonly params: Fields
  readonly client: ClientContext
  /** The hints that its result carries unless it has its own; `undefined` for a method that carries none. */
  readonly cache: CacheOptions | undefined
  /** `personal` may differ from one caller to the next, and `none` from one moment to the next. */
  readonly cacheability: 'any' | 'personal' | 'none'
}

/** A result that keeps the response open has this method, which takes the responder over. It survives a spread. */
export const OPEN_STREAM: unique symbol = Symbol('open stream')

const WITHOUT_ENVELOPE = { resultType: undefined, _meta: undefined }
const WITHOUT_ENVELOPE_OR_HINTS = { ...WITHOUT_ENVELOPE, ttlMs: undefined, cacheScope: undefined }
const COMPLETE = membersOf({ resultType: 'complete' })

export class Encoder {
  /** The server's name and version as a member of `_meta`, which every modern result repeats. */
  readonly #signature: string
  readonly #messageBytes: number

  constructor(name: string, version: string, messageBytes: number) {
    this.#signature = membersOf({ [META.serverInfo]: { name, version } })
    this.#messageBytes = messageBytes
  }

  succeed(result: unknown, request: AnsweredRequest): Outcome {
    if (!isObject(result)) throw new TypeError('Middleware must return a result, such as what next() gives.')
    const { legacy } = request.client
    const json = legacy ? objectJson(legacy.translate(request.method, result)) : this.#modern(result, request)
    if (!exceedsBytes(json, this.#messageBytes)) return { result, json }
    const message = `The result is larger than limits.messageBytes (${this.#messageBytes}).`
    return { error: new ProtocolError(ErrorCode.InternalError, message) }
  }

  /** `mask` reports an exception that is not meant for the caller, and gives its id; or nothing for a mere interruption. */
  fail(error: unknown, request: AnsweredRequest, mask: (error: unknown) => string | undefined): Outcome {
    if (error instanceof ProtocolError) return { error }
    const { method, params, client } = request
    if (error instanceof NotFound && (method === 'resources/read' || method === 'resources/subscribe')) {
      return { error: unknownResource(client.revision, params.uri, error.message) }
    }
    const id = error instanceof ToolError ? undefined : mask(error)
    const text = error instanceof ToolError ? error.message : id ? maskedMessage(id) : 'The request was interrupted.'
    if (method === 'tools/call') return this.succeed({ content: [{ type: 'text', text }], isError: true }, request)
    return {
      error: error instanceof ToolError ? invalidParams(text) : new ProtocolError(ErrorCode.InternalError, text),
    }
  }

  #modern(result: Result & CacheHints, request: AnsweredRequest): string {
    const { resultType = 'complete', _meta } = result
    const hints =
      request.cache && resultType === 'complete' ? cacheHints(result, request.cache, request.cacheability) : ''
    const hasOwn = _meta || result.resultType || result.ttlMs !== undefined || result.cacheScope
    const fields = membersOf(
      hasOwn ? Object.assign({}, result, hints ? WITHOUT_ENVELOPE_OR_HINTS : WITHOUT_ENVELOPE) : result,
    )
    const type = resultType === 'complete' ? COMPLETE : membersOf({ resultType })
    const signature = _meta?.[META.serverInfo] ? '' : this.#signature
    return withMetaJson(
      joinMembers(joinMembers(type, hints), fields),
      _meta ? joinMembers(signature, membersOf(_meta)) : signature,
    )
  }
}

/** Most results have the same hints as the one before. */
let lastHints = { ttlMs: -1, cacheScope: '', members: '' }

function cacheHints(own: CacheHints, usual: CacheOptions, cacheability: AnsweredRequest['cacheability']): string {
  const asked = Number.isSafeInteger(own.ttlMs) ? Math.max(own.ttlMs as number, 0) : usual.ttlMs
  const ttlMs = cacheability === 'none' ? 0 : asked
  const cacheScope = (own.cacheScope ?? usual.scope) === 'public' && cacheability === 'any' ? 'public' : 'private'
  if (ttlMs !== lastHints.ttlMs || cacheScope !== lastHints.cacheScope) {
    lastHints = { ttlMs, cacheScope, members: membersOf({ ttlMs, cacheScope }) }
  }
  return lastHints.members
}

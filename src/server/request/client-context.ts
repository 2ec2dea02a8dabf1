import { ErrorCode, ProtocolError, quote } from '../../protocol/errors.ts'
import type { InputRequest } from '../../protocol/input.ts'
import { isObject, type JsonRpcNotification, type JsonRpcResponse, type RequestId } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { findRevision, type Revision } from '../../protocol/revisions.ts'
import {
  type ClientCapabilities,
  type Fields,
  type Implementation,
  LOG_LEVELS,
  type LogLevel,
  META,
} from '../../protocol/types.ts'
import type { StoredRecord } from '../sessions/records.ts'
import type { SessionValues } from '../sessions/session.ts'
import type { Responder } from './responder.ts'
import type { Transport } from './transport.ts'

/** What the transport knows of where a message came from. */
export interface MessageOrigin {
  readonly principal: Principal | undefined
  /** Tells anonymous callers apart. */
  readonly remoteAddress: string | undefined
  readonly isHttp: boolean
  readonly transport: Transport
  /** Names a stdio or in-process connection. It is also the id of that connection's legacy session. */
  readonly connectionId?: string | undefined
  /** The length of the HTTP body that the message came in. */
  readonly bodyChars?: number
  /** The query of the endpoint's URL. */
  readonly query?: URLSearchParams
  /** Throws unless the headers repeat those of a tool's arguments that its schema marks. */
  checkMirroredArguments?(inputSchema: Fields, args: unknown): void
}

/** The client behind one request. A modern request describes it; a legacy one has it from its session. */
export interface ClientContext {
  readonly origin: MessageOrigin
  readonly revision: Revision
  readonly capabilities: ClientCapabilities
  readonly info: Implementation | undefined
  readonly logLevel: LogLevel | undefined
  /** A modern request as it came, which request state is bound to. Handlers can change the parsed one. */
  readonly source: string | undefined
  readonly legacy: LegacyClient | undefined
}

/** All that the kernel knows of the revisions before the modern one. The edge provides it. */
export interface LegacyClient {
  readonly session: StoredRecord<SessionValues>
  /** Rewrites a result with only what the client's revision defines. */
  translate(method: string, result: Fields): object
  /** Sends a question while its handler waits, or gives `undefined` if the revision cannot put it. */
  ask(question: InputRequest, asker: Asker): Promise<Partial<JsonRpcResponse>> | undefined
  /** Calls the listener when the session ends, at any worker. Gives the function that removes it. */
  onEnd(listener: () => unknown): () => void
}

/** The request that a question belongs to. */
export interface Asker {
  readonly id: RequestId
  readonly rateKey: string
  /** How much of a limit the request takes: one, and more if it is large. */
  readonly weight: number
  readonly responder: Responder | undefined
  /** Calls the listener when the request is given up, or at once if it has been. */
  onAbort(listener: (reason: Error) => void): void
  defer(cleanUp: () => unknown): void
}

/** Whether a message names its own revision, as only modern ones do. */
export function claimsModern({ params }: JsonRpcNotification): boolean {
  return (params?._meta as Fields | undefined)?.[META.protocolVersion] !== undefined
}

function malformedMeta(key: string, kind: string): ProtocolError {
  return new ProtocolError(ErrorCode.InvalidParams, `params._meta["${key}"] must be ${kind}.`, { status: 400 })
}

/** A modern request's `_meta`, with its required fields checked. */
export function modernMeta({ params }: JsonRpcNotification): Fields {
  const meta = params?._meta
  if (!isObject(meta) || typeof meta[META.protocolVersion] !== 'string') {
    throw malformedMeta(META.protocolVersion, 'a string, unless the client began with "initialize"')
  }
  if (!isObject(meta[META.clientCapabilities])) throw malformedMeta(META.clientCapabilities, 'an object')
  return meta
}

export function modernClient(
  served: readonly Revision[],
  origin: MessageOrigin,
  meta: Fields,
  source: string,
): ClientContext {
  const revision = findRevision(meta[META.protocolVersion], served)
  if (!revision?.modern) throw unsupportedVersion(served, meta[META.protocolVersion] as string)
  const info = meta[META.clientInfo]
  const logLevel = meta[META.logLevel]
  return {
    origin,
    revision,
    capabilities: meta[META.clientCapabilities] as ClientCapabilities,
    info: isObject(info) ? (info as unknown as Implementation) : undefined,
    logLevel: logLevel === undefined ? undefined : toLogLevel(logLevel),
    source,
    legacy: undefined,
  }
}

export function toLogLevel(level: unknown): LogLevel {
  if (LOG_LEVELS.includes(level as LogLevel)) return level as LogLevel
  throw new ProtocolError(ErrorCode.InvalidParams, `The log level must be one of ${LOG_LEVELS.join(', ')}.`)
}

export function unsupportedVersion(served: readonly Revision[], requested: string): ProtocolError {
  const supported = served.map(({ version }) => version)
  const cause = findRevision(requested, served) ? 'begins with "initialize"' : 'is not supported'
  return new ProtocolError(
    ErrorCode.UnsupportedVersion,
    `Protocol version ${quote(requested)} ${cause}. This server speaks ${supported.join(', ')}.`,
    { data: { supported, requested }, status: 400 },
  )
}

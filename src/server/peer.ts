import { ErrorCode, ProtocolError, quote } from '../protocol/errors.ts'
import { isObject, type JsonRpcNotification } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import { findRevision, type Revision } from '../protocol/revisions.ts'
import {
  type ClientCapabilities,
  type Fields,
  type Implementation,
  LOG_LEVELS,
  type LogLevel,
  META,
} from '../protocol/types.ts'
import type { Core } from './core.ts'
import type { LegacySession } from './legacy/session.ts'

/** What the transport knows of whoever sent a message. */
export interface Sender {
  readonly principal: Principal | undefined
  /** Tells anonymous callers apart. */
  readonly remoteAddress: string | undefined
  /** The length of the HTTP body that the message came in. */
  readonly bodyChars?: number
  /** It came through `registry.connect`, not over HTTP. */
  readonly isPiped?: boolean
}

/** The client behind one request. A modern request describes it; a legacy one has it from its session. */
export interface Peer {
  readonly sender: Sender
  readonly revision: Revision
  readonly capabilities: ClientCapabilities
  readonly info: Implementation | undefined
  readonly logLevel: LogLevel | undefined
  readonly session: LegacySession | undefined
  /** A modern request as it came, which request state is bound to. Handlers can change the parsed one. */
  readonly source: string | undefined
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

export function modernPeer(core: Core, sender: Sender, meta: Fields, source: string): Peer {
  const revision = findRevision(meta[META.protocolVersion], core.revisions)
  if (!revision?.modern) throw unsupportedVersion(core, meta[META.protocolVersion] as string)
  const info = meta[META.clientInfo]
  const logLevel = meta[META.logLevel]
  return {
    sender,
    revision,
    capabilities: meta[META.clientCapabilities] as ClientCapabilities,
    info: isObject(info) ? (info as unknown as Implementation) : undefined,
    logLevel: logLevel === undefined ? undefined : toLogLevel(logLevel),
    session: undefined,
    source,
  }
}

export function toLogLevel(level: unknown): LogLevel {
  if (LOG_LEVELS.includes(level as LogLevel)) return level as LogLevel
  throw new ProtocolError(ErrorCode.InvalidParams, `The log level must be one of ${LOG_LEVELS.join(', ')}.`)
}

export function unsupportedVersion(core: Core, requested: string): ProtocolError {
  const supported = core.revisions.map(({ version }) => version)
  const cause = findRevision(requested, core.revisions) ? 'begins with "initialize"' : 'is not supported'
  return new ProtocolError(
    ErrorCode.UnsupportedVersion,
    `Protocol version ${quote(requested)} ${cause}. This server speaks ${supported.join(', ')}.`,
    { data: { supported, requested }, status: 400 },
  )
}

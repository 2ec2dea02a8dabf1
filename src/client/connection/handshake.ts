// The two ways to open a conversation: `server/discover` on the modern revision, and `initialize` before it.
import { ErrorCode, quote } from '../../protocol/errors.ts'
import { membersOf } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import { findRevision, NEWEST, NEWEST_LEGACY, PROTOCOL_VERSIONS, type Revision } from '../../protocol/revisions.ts'
import { type Fields, type Implementation, META } from '../../protocol/types.ts'
import { ClientError, hasCode, isTransient, ServerError, statusOf } from '../errors.ts'
import type { Operation } from '../operations/operation.ts'
import type { Settings } from '../options.ts'
import { capabilitiesFor, envelopeFor, infoFor } from './capabilities.ts'
import type { ClientConnection, ServerDescription } from './connection.ts'

const { HeaderMismatch, MissingCapability, UnsupportedVersion } = ErrorCode

/** A draft that early servers still name. It differs from 2024-11-05 in nothing that a client uses. */
const OCTOBER_2024 = '2024-10-07'

export interface Step {
  readonly operation: Operation
  readonly settings: Settings
}

/** Whether the server is modern. Throws where its answer tells nothing of its era, or where it refuses us as modern. */
export async function probe(connection: ClientConnection, step: Step): Promise<boolean> {
  try {
    return await discover(connection, step, NEWEST)
  } catch (error) {
    const status = statusOf(error)
    const isAnswer = error instanceof ServerError || hasCode(error, 'http') || hasCode(error, 'invalid-response')
    if (!isAnswer || isRedirect(error) || isTransient(error) || status === 401 || status === 403) throw error
    if (isModernError(error) && !versionsIn(error.data).some((version) => findRevision(version))) throw error
    return false
  }
}

export async function discover(
  connection: ClientConnection,
  { operation, settings }: Step,
  revision: Revision,
): Promise<boolean> {
  connection.speak(revision)
  const ask = (): Promise<Fields> =>
    connection.request(
      operation,
      'server/discover',
      {},
      {
        meta: membersOf(envelopeFor(revision, settings)),
        mirrored: { 'mcp-method': 'server/discover' },
      },
    )
  const result = await ask().catch((error) => {
    // During a rolling upgrade, one worker may refuse a version that it lists as supported.
    const isOffered = error instanceof ServerError && versionsIn(error.data).includes(revision.version)
    if (isOffered && error.code === UnsupportedVersion) return ask()
    throw error
  })
  if (!Array.isArray(result.supportedVersions) || !result.supportedVersions.includes(revision.version)) return false
  connection.speak(revision, describe(result, isObject(result._meta) ? result._meta[META.serverInfo] : undefined))
  return true
}

export async function handshake(connection: ClientConnection, step: Step): Promise<ClientConnection> {
  return confirm(connection, step, await initialize(connection, step, NEWEST_LEGACY))
}

export function initialize(
  connection: ClientConnection,
  { operation, settings }: Step,
  proposed: Revision,
): Promise<Fields> {
  connection.speak(undefined)
  operation.touch()
  return connection.request(operation, 'initialize', {
    protocolVersion: proposed.version,
    capabilities: capabilitiesFor(proposed, settings),
    clientInfo: infoFor(proposed, settings),
  })
}

export async function confirm(
  connection: ClientConnection,
  { operation }: Step,
  result: Fields,
  among?: Revision[],
): Promise<ClientConnection> {
  const revision = findRevision(result.protocolVersion === OCTOBER_2024 ? '2024-11-05' : result.protocolVersion, among)
  if (!revision || revision.modern) {
    throw unsupported(`The server answered initialize with version ${quote(result.protocolVersion)}`, !!among)
  }
  connection.speak(revision, describe(result))
  await connection.post({ jsonrpc: '2.0', method: 'notifications/initialized' }, operation)
  return connection
}

function describe({ capabilities, instructions, serverInfo }: Fields, info: unknown = serverInfo): ServerDescription {
  return {
    info: isObject(info) ? (info as unknown as Implementation) : undefined,
    capabilities: isObject(capabilities) ? capabilities : {},
    instructions: typeof instructions === 'string' ? instructions : undefined,
  }
}

export function isModernError(error: unknown): error is ServerError {
  return [HeaderMismatch, MissingCapability, UnsupportedVersion].some((code) => hasCode(error, code))
}

export function isRedirect(error: unknown): boolean {
  return hasCode(error, 'http') && (error.status ?? 400) < 400
}

function versionsIn(data: unknown): unknown[] {
  return isObject(data) && Array.isArray(data.supported) ? data.supported : []
}

export function unsupported(what: string, isPinned: boolean): ClientError {
  const advice = isPinned
    ? 'Leave protocolVersion out to negotiate one'
    : `This client speaks ${PROTOCOL_VERSIONS.join(', ')}`
  return new ClientError('unsupported-version', `${what}. ${advice}.`)
}

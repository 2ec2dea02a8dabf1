// Finds the revision and the transport that a server speaks, and opens a connection on them.
import { ErrorCode, quote } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import { findRevision, NEWEST, NEWEST_LEGACY, PROTOCOL_VERSIONS, type Revision } from '../../protocol/revisions.ts'
import { type Fields, type Implementation, META } from '../../protocol/types.ts'
import { ClientError, hasCode, isTransient, ServerError, statusOf } from '../errors.ts'
import { DEFAULT_TIMEOUT_MS, NO_TIMEOUTS, type Operation } from '../operations/operation.ts'
import type { Operations } from '../operations/operations.ts'
import type { Settings } from '../options.ts'
import { capabilitiesFor, envelopeFor, infoFor } from './capabilities.ts'
import type { ClientConnection, ServerDescription } from './connection.ts'
import { membersOf } from './request-text.ts'

/** How long a program may stay silent on discovery before it is sent `initialize` as well. */
const PROBE_MS = 2000
/** How long it may stay silent on both before it is taken to have choked on discovery, and is started anew. */
const RESTART_MS = 15_000

const { HeaderMismatch, MissingCapability, UnsupportedVersion } = ErrorCode

export interface Negotiation {
  readonly operation: Operation
  readonly operations: Operations
  readonly settings: Settings
  /** Closes the last attempt, and connects anew. */
  open(kind?: 'sse'): Promise<ClientConnection>
}

type Step = Pick<Negotiation, 'operation' | 'settings'>

export async function openPinned(negotiation: Negotiation, pinned: Revision): Promise<ClientConnection> {
  const connection = await negotiation.open(pinned.streamable ? undefined : 'sse')
  if (!pinned.modern)
    return confirm(connection, negotiation, await initialize(connection, negotiation, pinned), [pinned])
  if (await discover(connection, negotiation, pinned)) return connection
  throw unsupported(`The server does not speak ${pinned.version}`, true)
}

export async function negotiateHttp(negotiation: Negotiation): Promise<ClientConnection> {
  const { open } = negotiation
  const connection = await open()
  if (await probe(connection, negotiation)) return connection
  try {
    return await handshake(connection, negotiation)
  } catch (error) {
    if (![400, 404, 405].includes(statusOf(error) ?? 0) || isModernError(error)) throw error
    const old = await open('sse').catch((fault) => {
      // A page or a plain refusal of GET says less about what is wrong than the refusal of `initialize` did.
      throw [200, 400, 404, 405, 406].includes(statusOf(fault) ?? 0) ? error : fault
    })
    return handshake(old, negotiation)
  }
}

export async function negotiateLine(negotiation: Negotiation): Promise<ClientConnection> {
  const { open, operation, operations, settings } = negotiation
  const connection = await open()
  const timeoutMs = settings.timeoutMs ?? DEFAULT_TIMEOUT_MS
  let isModern: boolean | undefined
  // The probe outlives the wait for it, since a program that is slow to start answers late.
  const probing = operations.start('server/discover', NO_TIMEOUTS)
  const probed = probe(connection, { settings, operation: probing }).then((found) => (isModern = found))
  try {
    if (await operation.within(Math.min(PROBE_MS, timeoutMs / 6), probed)) return connection
    const wasSilent = isModern === undefined
    const greeting = operations.run('initialize', NO_TIMEOUTS, (own) =>
      initialize(connection, { settings, operation: own }, NEWEST_LEGACY),
    )
    const greeted = Promise.allSettled([greeting])
    const [outcome] = (await operation.within(Math.min(RESTART_MS, timeoutMs / 3), greeted)) ?? []
    // A server of both eras may have settled on the old one by now, so it is asked again.
    if (wasSilent && isModern && (await probe(connection, negotiation))) return connection
    if (outcome?.status === 'rejected') throw outcome.reason
    if (outcome) return await confirm(connection, negotiation, outcome.value)
  } catch (error) {
    if (operation.failed || !hasCode(error, 'closed')) throw error
  } finally {
    probing.fail(new ClientError('closed', 'The probe is over.'))
  }
  const restarted = await open()
  return handshake(restarted, negotiation).catch(async (error) => {
    // It had not choked after all: it is slow to start, and has no legacy revision.
    if (error instanceof ServerError && (await probe(restarted, negotiation).catch(() => false))) return restarted
    throw error
  })
}

/** Whether the server is modern. Throws where its answer tells nothing of its era, or where it refuses us as modern. */
async function probe(connection: ClientConnection, negotiation: Step): Promise<boolean> {
  try {
    return await discover(connection, negotiation, NEWEST)
  } catch (error) {
    const status = statusOf(error)
    const isAnswer = error instanceof ServerError || hasCode(error, 'http') || hasCode(error, 'invalid-response')
    const isRedirect = status !== undefined && status < 400
    if (!isAnswer || isRedirect || isTransient(error) || status === 401 || status === 403) throw error
    if (isModernError(error) && !versionsIn(error.data).some((version) => findRevision(version))) throw error
    return false
  }
}

async function discover(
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

async function handshake(connection: ClientConnection, negotiation: Step): Promise<ClientConnection> {
  return confirm(connection, negotiation, await initialize(connection, negotiation, NEWEST_LEGACY))
}

function initialize(connection: ClientConnection, { operation, settings }: Step, proposed: Revision): Promise<Fields> {
  connection.speak(undefined)
  operation.touch()
  return connection.request(operation, 'initialize', {
    protocolVersion: proposed.version,
    capabilities: capabilitiesFor(proposed, settings),
    clientInfo: infoFor(proposed, settings),
  })
}

async function confirm(
  connection: ClientConnection,
  { operation }: Step,
  result: Fields,
  among?: Revision[],
): Promise<ClientConnection> {
  const revision = findRevision(result.protocolVersion, among)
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

function isModernError(error: unknown): error is ServerError {
  return [HeaderMismatch, MissingCapability, UnsupportedVersion].some((code) => hasCode(error, code))
}

function versionsIn(data: unknown): unknown[] {
  return isObject(data) && Array.isArray(data.supported) ? data.supported : []
}

function unsupported(what: string, isPinned: boolean): ClientError {
  const advice = isPinned
    ? 'Leave protocolVersion out to negotiate one'
    : `This client speaks ${PROTOCOL_VERSIONS.join(', ')}`
  return new ClientError('unsupported-version', `${what}. ${advice}.`)
}

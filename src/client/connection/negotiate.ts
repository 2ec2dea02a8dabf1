// Finds the revision and the transport that a server speaks, and opens a link on them.
import type { Connectable } from '../../protocol/connection.ts'
import { ErrorCode, quote } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import { findRevision, NEWEST, NEWEST_LEGACY, PROTOCOL_VERSIONS, type Revision } from '../../protocol/revisions.ts'
import { type Fields, type Implementation, META } from '../../protocol/types.ts'
import { ClientError, hasCode, isTransient, ServerError, statusOf } from '../errors.ts'
import { type Call, DEFAULT_TIMEOUT_MS, NO_TIMEOUTS } from '../operations/operation.ts'
import { Requester } from '../transports/http/endpoint.ts'
import { openHttpSse } from '../transports/http-sse.ts'
import { openLine } from '../transports/line.ts'
import { Streamable } from '../transports/streamable.ts'
import { capabilitiesFor, envelopeFor, infoFor } from './capabilities.ts'
import { Link, type LinkContext, type ServerDescription } from './connection.ts'
import { membersOf } from './request-text.ts'

/** How long a program may stay silent on discovery before it is sent `initialize` as well. */
const PROBE_MS = 2000
/** How long it may stay silent on both before it is taken to have choked on discovery, and is started anew. */
const RESTART_MS = 15_000

const { HeaderMismatch, MissingCapability, UnsupportedVersion } = ErrorCode

/** Opens a link on the pinned revision, or on the newest that the server has. */
export async function negotiate(
  target: Requester | Connectable,
  context: LinkContext,
  call: Call,
  pinned: Revision | undefined,
): Promise<Link> {
  const opened: Link[] = []
  const open: Open = async (kind) => {
    await opened.at(-1)?.close()
    call.throwIfFailed()
    call.touch()
    const link = new Link(context)
    opened.push(link)
    context.links.add(link)
    if (!(target instanceof Requester)) link.transport = await call.wait(openLine(target, link, call))
    else if (kind === 'sse') link.transport = await openHttpSse(target, link, call)
    else link.transport = new Streamable(target, link, context.calls)
    return link
  }
  try {
    if (!pinned) return await (target instanceof Requester ? overHttp(open, call) : overLine(open, call))
    const link = await open(pinned.streamable ? undefined : 'sse')
    if (!pinned.modern) return await confirm(link, call, await initialize(link, call, pinned), [pinned])
    if (await discover(link, call, pinned)) return link
    throw unsupported(`The server does not speak ${pinned.version}`, true)
  } catch (error) {
    await opened.at(-1)?.close()
    throw error
  }
}

/** Closes the last attempt, and connects anew. */
type Open = (kind?: 'sse') => Promise<Link>

async function overHttp(open: Open, call: Call): Promise<Link> {
  const link = await open()
  if (await probe(link, call)) return link
  try {
    return await handshake(link, call)
  } catch (error) {
    if (![400, 404, 405].includes(statusOf(error) ?? 0) || isModernError(error)) throw error
    const old = await open('sse').catch((fault) => {
      // A page or a plain refusal of GET says less about what is wrong than the refusal of `initialize` did.
      throw [200, 400, 404, 405, 406].includes(statusOf(fault) ?? 0) ? error : fault
    })
    return handshake(old, call)
  }
}

async function overLine(open: Open, call: Call): Promise<Link> {
  const link = await open()
  const { calls, options } = link.context
  const timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS
  let isModern: boolean | undefined
  // The probe outlives the wait for it, since a program that is slow to start answers late.
  const probing = calls.start('server/discover', NO_TIMEOUTS)
  const probed = probe(link, probing).then((verdict) => (isModern = verdict))
  try {
    if (await call.within(Math.min(PROBE_MS, timeoutMs / 6), probed)) return link
    const wasSilent = isModern === undefined
    const greeting = calls.run('initialize', NO_TIMEOUTS, (own) => initialize(link, own, NEWEST_LEGACY))
    const greeted = Promise.allSettled([greeting])
    const [outcome] = (await call.within(Math.min(RESTART_MS, timeoutMs / 3), greeted)) ?? []
    // A server of both eras may have settled on the old one by now, so it is asked again.
    if (wasSilent && isModern && (await probe(link, call))) return link
    if (outcome?.status === 'rejected') throw outcome.reason
    if (outcome) return await confirm(link, call, outcome.value)
  } catch (error) {
    if (call.failed || !hasCode(error, 'closed')) throw error
  } finally {
    probing.fail(new ClientError('closed', 'The probe is over.'))
  }
  const restarted = await open()
  return handshake(restarted, call).catch(async (error) => {
    // It had not choked after all: it is slow to start, and has no legacy revision.
    if (error instanceof ServerError && (await probe(restarted, call).catch(() => false))) return restarted
    throw error
  })
}

/** Whether the server is modern. Throws where its answer tells nothing of its era, or where it refuses us as modern. */
async function probe(link: Link, call: Call): Promise<boolean> {
  try {
    return await discover(link, call, NEWEST)
  } catch (error) {
    const status = statusOf(error)
    const isAnswer = error instanceof ServerError || hasCode(error, 'http') || hasCode(error, 'invalid-response')
    const isRedirect = status !== undefined && status < 400
    if (!isAnswer || isRedirect || isTransient(error) || status === 401 || status === 403) throw error
    if (isModernError(error) && !versionsIn(error.data).some((version) => findRevision(version))) throw error
    return false
  }
}

async function discover(link: Link, call: Call, revision: Revision): Promise<boolean> {
  link.revision = revision
  const ask = (): Promise<Fields> =>
    link.request(call, 'server/discover', {}, membersOf(envelopeFor(revision, link.context.options)), {
      mirrored: { 'mcp-method': 'server/discover' },
    })
  const result = await ask().catch((error) => {
    // During a rolling upgrade a version may be refused and offered in one breath.
    const isOffered = error instanceof ServerError && versionsIn(error.data).includes(revision.version)
    if (isOffered && error.code === UnsupportedVersion) return ask()
    throw error
  })
  if (!Array.isArray(result.supportedVersions) || !result.supportedVersions.includes(revision.version)) return false
  link.revision = revision
  link.server = describe(result, isObject(result._meta) ? result._meta[META.serverInfo] : undefined)
  return true
}

async function handshake(link: Link, call: Call): Promise<Link> {
  return confirm(link, call, await initialize(link, call, NEWEST_LEGACY))
}

function initialize(link: Link, call: Call, proposed: Revision): Promise<Fields> {
  const { options } = link.context
  link.revision = undefined
  call.touch()
  return link.request(call, 'initialize', {
    protocolVersion: proposed.version,
    capabilities: capabilitiesFor(proposed, options),
    clientInfo: infoFor(proposed, options),
  })
}

async function confirm(link: Link, call: Call, result: Fields, among?: Revision[]): Promise<Link> {
  const revision = findRevision(result.protocolVersion, among)
  if (!revision || revision.modern) {
    throw unsupported(`The server answered initialize with version ${quote(result.protocolVersion)}`, !!among)
  }
  link.revision = revision
  link.server = describe(result)
  await link.post({ jsonrpc: '2.0', method: 'notifications/initialized' }, call)
  return link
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

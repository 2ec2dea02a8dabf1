// Finds the revision and the transport that a server speaks, and opens a connection on them.
import { NEWEST_LEGACY, type Revision } from '../../protocol/revisions.ts'
import { ClientError, hasCode, isTransient, ServerError, statusOf } from '../errors.ts'
import { DEFAULT_TIMEOUT_MS, NO_TIMEOUTS, type Operation } from '../operations/operation.ts'
import type { Operations } from '../operations/operations.ts'
import type { ClientConnection } from './connection.ts'
import {
  confirm,
  discover,
  handshake,
  initialize,
  isModernError,
  isRedirect,
  probe,
  type Step,
  unsupported,
} from './handshake.ts'

/** How long a server may stay silent on discovery before it is sent `initialize` as well. */
const PROBE_MS = 2000
/** How long a program may stay silent on both before it is taken to have choked on discovery, and is started anew. */
const RESTART_MS = 15_000
/** The statuses by which a server says that it does not serve such a request at all. */
const NOT_SERVED: unknown[] = [400, 404, 405, 406, 415, 501]

export interface Negotiation extends Step {
  readonly operations: Operations
  /** Makes one more connection. All but the one that the negotiation ends on are closed afterwards. */
  open(kind?: 'sse'): Promise<ClientConnection>
}

export async function openPinned(negotiation: Negotiation, pinned: Revision): Promise<ClientConnection> {
  const connection = await negotiation.open(pinned.streamable ? undefined : 'sse')
  if (!pinned.modern) {
    return confirm(connection, negotiation, await initialize(connection, negotiation, pinned), [pinned])
  }
  if (await discover(connection, negotiation, pinned)) return connection
  throw unsupported(`The server does not speak ${pinned.version}`, true)
}

/**
 * Legacy servers meet `server/discover` with any status, a cut connection or silence, so each of these leads on to
 * `initialize`. A modern server may fail in the same ways for a moment, so it then gets a second chance.
 */
export async function negotiateHttp(negotiation: Negotiation): Promise<ClientConnection> {
  const { open, operation, operations, settings } = negotiation
  const { signal } = operation
  const first = await open()
  const probing = operations.start('server/discover', { ...NO_TIMEOUTS, signal, isProbe: true })
  operation.follow(probing)
  let isModern = false
  const probed = probe(first, { settings, operation: probing })
    .then((found) => (isModern = found))
    .finally(() => probing.end())
  const failure = await failureOf(probed, probing, negotiation)
  if (isModern) return first

  // Nobody is asked to sign in a second time for one connection.
  const greeting = operations.start('initialize', { signal, background: probing.signInFailed })
  operation.follow(greeting)
  operation.touch()
  const [legacy] = await Promise.allSettled([openLegacy({ ...negotiation, operation: greeting })])
  greeting.end()
  if (isModern) return first
  if (legacy.status === 'fulfilled') {
    return (mayHavePassed(failure, negotiation) && (await probeAgain(negotiation))) || legacy.value
  }

  if (failure === undefined || !isRefusalOfLegacy(legacy.reason)) throw legacy.reason
  const modern = hasCode(failure, 'timeout') ? (await operation.wait(probed)) && first : await probeAgain(negotiation)
  if (modern) return modern
  // A modern server's refusal of `initialize` would hide the real failure.
  throw isModernError(legacy.reason) ? failure : legacy.reason
}

/** Waits a little for the probe, which goes on afterwards. Resolves to its failure, if a legacy server may cause it. */
async function failureOf(probed: Promise<boolean>, probing: Operation, negotiation: Negotiation): Promise<unknown> {
  try {
    await negotiation.operations.run('server/discover', { timeoutMs: patienceMs(negotiation) }, (waiting) => {
      // The time that a person takes to sign in does not count.
      waiting.follow(probing)
      return waiting.wait(probed)
    })
  } catch (error) {
    negotiation.operation.throwIfFailed()
    const isOfRequest = error instanceof ServerError || error instanceof ClientError
    if (!isOfRequest || hasCode(error, 'unreachable') || isRedirect(error) || isModernError(error)) throw error
    return error
  }
}

async function probeAgain(negotiation: Negotiation): Promise<ClientConnection | false> {
  const { open, operation, operations, settings } = negotiation
  const connection = await open()
  const options = { signal: operation.signal, isProbe: true, background: true, timeoutMs: patienceMs(negotiation) }
  const probed = operations.run('server/discover', options, (own) => probe(connection, { settings, operation: own }))
  return (await probed.catch(() => false)) && connection
}

async function openLegacy(negotiation: Negotiation): Promise<ClientConnection> {
  try {
    return await handshake(await negotiation.open(), negotiation)
  } catch (error) {
    if (!mayBeHttpSse(error) || negotiation.operation.signInFailed) throw error
    const old = await negotiation.open('sse').catch((fault) => {
      // A page or a plain refusal of GET says less about what is wrong than the refusal of `initialize` did.
      throw statusOf(fault) === 200 || NOT_SERVED.includes(statusOf(fault)) ? error : fault
    })
    return handshake(old, negotiation)
  }
}

export async function negotiateLine(negotiation: Negotiation): Promise<ClientConnection> {
  const { open, operation, operations, settings } = negotiation
  const connection = await open()
  let isModern: boolean | undefined
  // The probe outlives the wait for it, since a program that is slow to start answers late.
  const probing = operations.start('server/discover', NO_TIMEOUTS)
  const probed = probe(connection, { settings, operation: probing }).then((found) => (isModern = found))
  try {
    if (await operation.within(patienceMs(negotiation), probed)) return connection
    const wasSilent = isModern === undefined
    const greeting = operations.run('initialize', NO_TIMEOUTS, (own) =>
      initialize(connection, { settings, operation: own }, NEWEST_LEGACY),
    )
    const restartMs = Math.min(RESTART_MS, (settings.timeoutMs ?? DEFAULT_TIMEOUT_MS) / 3)
    const [outcome] = (await operation.within(restartMs, Promise.allSettled([greeting]))) ?? []
    // A server of both eras may have settled on the old one by now, so it is asked again.
    if (wasSilent && isModern && (await probe(connection, negotiation))) return connection
    if (outcome?.status === 'rejected') throw outcome.reason
    if (outcome) return await confirm(connection, negotiation, outcome.value)
  } catch (error) {
    if (operation.failed || !hasCode(error, 'closed')) throw error
  } finally {
    probing.fail(new ClientError('closed', 'The probe is over.'))
  }
  await connection.close()
  const restarted = await open()
  return handshake(restarted, negotiation).catch(async (error) => {
    // It had not choked after all: it is slow to start, and has no legacy revision.
    if (error instanceof ServerError && (await probe(restarted, negotiation).catch(() => false))) return restarted
    throw error
  })
}

function patienceMs({ settings }: Step): number {
  return Math.min(PROBE_MS, (settings.timeoutMs ?? DEFAULT_TIMEOUT_MS) / 6)
}

/** Whether the probe's failure may be over, now that `initialize` has succeeded with the latest credentials. */
function mayHavePassed(failure: unknown, { settings }: Step): boolean {
  return statusOf(failure) === 401 ? settings.auth !== undefined : isTransient(failure) && !hasCode(failure, 'timeout')
}

/** An HTTP+SSE server meets a POST to its stream's URL with whatever its framework does: a refusal, a fault or a page. */
function mayBeHttpSse(error: unknown): boolean {
  const status = statusOf(error)
  if (status === undefined) return hasCode(error, 'invalid-response')
  return !isModernError(error) && !isRedirect(error) && (status === 500 || status === 501 || !isTransient(error))
}

/** Whether a server with no legacy revision could answer `initialize` so. */
function isRefusalOfLegacy(error: unknown): boolean {
  return (
    NOT_SERVED.includes(statusOf(error)) ||
    (error instanceof ServerError && error.status === undefined) ||
    hasCode(error, 'unsupported-version')
  )
}

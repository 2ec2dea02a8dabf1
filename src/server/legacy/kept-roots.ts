// A client that says when its roots change need be asked for them only once. Its session keeps them, for every worker.
import { writeJson } from '../../protocol/json.ts'
import { isObject, type JsonRpcResponse } from '../../protocol/messages.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { rootsListing } from '../conversation/questions.ts'
import type { LegacySession } from './session-record.ts'

type Response = Partial<JsonRpcResponse>

/** Every request of a session reads its record, so that stays small. */
const MOST_CHARS = 65_536

/** Roots limit what a handler may touch, so those of a client that would not tell of a change are never kept. */
export function announcesRootChanges({ value }: LegacySession): boolean {
  return value.handshake?.capabilities.roots?.listChanged === true
}

/** Gives the session's roots as the client last listed them, or asks for them and keeps the answer. */
export async function keptRoots(session: LegacySession, ask: () => Promise<Response>): Promise<Response> {
  // The request may have been running for a long time.
  await session.reload()
  const { roots, rootChanges } = session.value
  if (roots) return { result: structuredClone(roots) }
  const response = await ask()
  const { result, error } = response
  if (error || !isObject(result) || writeJson(result).length > MOST_CHARS) return response
  if ((await rootsListing({}).check(result)).problem !== undefined) return response
  try {
    // An answer that a change has overtaken serves this question alone.
    await session.update((record) =>
      record.rootChanges === rootChanges ? { ...record, roots: structuredClone(result) } : record,
    )
  } catch {
    // The store has reported its failure, and the next question asks the client again.
  }
  return response
}

export function forgetRoots(session: LegacySession): Awaitable<void> {
  if (!announcesRootChanges(session)) return
  return session.update((record) => ({ ...record, roots: undefined, rootChanges: (record.rootChanges ?? 0) + 1 }))
}

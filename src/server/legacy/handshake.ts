import { invalidParams } from '../../protocol/errors.ts'
import { writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import { objectParam, stringParam } from '../../protocol/params.ts'
import { findRevision, type Revision } from '../../protocol/revisions.ts'
import type { Fields, Implementation } from '../../protocol/types.ts'
import { unsupportedVersion } from '../request/client-context.ts'
import type { Handshake } from './session-record.ts'

/** Every request of a session reads its handshake, so that stays small. */
const HANDSHAKE_CHARS = 65_536

/** Settles on the version proposed if we serve it, and else on our newest that has a handshake. */
export function negotiate(served: readonly Revision[], params: Fields): Handshake {
  const proposed = stringParam(params, 'protocolVersion')
  const legacy = served.filter(({ modern }) => !modern)
  const revision = findRevision(proposed, legacy) ?? legacy[0]
  if (!revision) throw unsupportedVersion(served, proposed)
  const info = isObject(params.clientInfo) ? (params.clientInfo as unknown as Implementation) : undefined
  // Icons may be whole images, and a server has no use for them.
  const handshake = {
    version: revision.version,
    capabilities: objectParam(params, 'capabilities'),
    info: info?.icons === undefined ? info : { ...info, icons: undefined },
  }
  if (writeJson(handshake).length <= HANDSHAKE_CHARS) return handshake
  throw invalidParams(`The client's capabilities and clientInfo must fit in ${HANDSHAKE_CHARS} characters.`)
}

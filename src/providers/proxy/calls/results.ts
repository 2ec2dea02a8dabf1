import { type Fields, ProtocolError } from '../../../index.ts'
import type { Turn } from './party.ts'

const SERVER_INFO = 'io.modelcontextprotocol/serverInfo'

/** An upstream's result without its signature, since the caller is talking to us. */
export function asOurs(result: Fields): Fields {
  const meta = result._meta as Fields | null | undefined
  if (meta?.[SERVER_INFO] === undefined) return result
  const { [SERVER_INFO]: _signature, ...rest } = meta
  return { ...result, _meta: Object.keys(rest).length > 0 ? rest : undefined }
}

/** The turn for an error that is meant for the caller. Any other, such as a cancellation, is thrown on. */
export function failedTurn(error: unknown): Turn {
  if (error instanceof ProtocolError) return { error: error.toJSON() }
  throw error
}

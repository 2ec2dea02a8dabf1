import { ErrorCode, type Fields, ProtocolError, type ProtocolVersion, ToolError } from '../../../index.ts'
import { MODERN } from '../upstream/capabilities.ts'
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

/** Only the modern revision has a code for a missing capability. A legacy tool says so in its result, or a model would try again. */
export function inCallersTerms(error: unknown, method: string, revision: ProtocolVersion): unknown {
  if (!(error instanceof ProtocolError)) return error
  const { code, message, data } = error
  const needs = Object(data).requiredCapabilities
  if (code !== ErrorCode.MissingCapability && !(code === ErrorCode.InvalidRequest && needs)) return error
  if (revision === MODERN) return new ProtocolError(ErrorCode.MissingCapability, message, { data })
  const whom = needs?.elicitation ? 'the user' : needs?.sampling ? 'the model' : needs?.roots && 'for roots'
  if (method === 'tools/call' && whom) {
    return new ToolError(`This tool has to ask ${whom}, which this client cannot do. ${message}`)
  }
  return new ProtocolError(ErrorCode.InvalidRequest, message, { data })
}

// Reading a response: as one text, or as the reason for a refusal.

import { quote } from '../../../protocol/errors.ts'
import type { Fields } from '../../../protocol/types.ts'
import { Gathered } from '../../../runtime/bytes.ts'
import { ClientError, isRpcError, ServerError, tooLarge } from '../../errors.ts'
import type { Operation } from '../../operations/operation.ts'
import type { HttpEndpoint } from './endpoint.ts'
import type { HttpResponse } from './sender.ts'

const REFUSAL_BYTES = 1024 * 1024

export function isOk({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300
}

export function isEventStream(response: HttpResponse): boolean {
  return isOk(response) && /^text\/event-stream/i.test(response.header('content-type') ?? '')
}

export async function readText(response: HttpResponse, limit: number, endpoint: HttpEndpoint): Promise<string> {
  const body = new Gathered()
  try {
    await response.read((chunk) => {
      if (body.length + chunk.length > limit) throw tooLarge(limit)
      body.add(chunk)
    })
  } catch (error) {
    throw error instanceof ClientError ? error : endpoint.networkError(error)
  }
  return body.take()
}

/** Why a request was refused. `body` is set where the server said so in JSON-RPC. */
export async function readRefusal(
  response: HttpResponse,
  endpoint: HttpEndpoint,
  operation: Operation,
): Promise<{ error: ClientError | ServerError; body?: string }> {
  const { status } = response
  const text = endpoint.redact(await readText(response, REFUSAL_BYTES, endpoint).catch(() => ''), operation)
  const { jsonrpc, error, error_description } = fieldsIn(text)
  if (jsonrpc === '2.0' && isRpcError(error)) return { error: new ServerError(error, status), body: text }
  // OAuth's error documents have their sentence in this field.
  const reason = (typeof error_description === 'string' ? endpoint.redact(error_description, operation) : text).trim()
  const said = reason === '' || /html/.test(response.header('content-type') ?? '') ? '' : `: ${quote(reason)}`
  const isDenied = status === 401 || status === 403
  const advice = isDenied ? ' Check the token or auth option.' : status === 404 ? ' Check the path of the URL.' : ''
  const message = `${endpoint.name} answered with HTTP ${status}${said}.${advice}`
  return { error: new ClientError(isDenied ? 'unauthorized' : 'http', message, { status }) }
}

function fieldsIn(text: string): Fields {
  try {
    return Object(JSON.parse(text))
  } catch {
    return {}
  }
}

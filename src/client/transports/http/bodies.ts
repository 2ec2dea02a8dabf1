// Reading a response: as one text, or as the reason for a refusal.

import { quote } from '../../../protocol/errors.ts'
import { parseJson, writeJson } from '../../../protocol/json.ts'
import { isObject } from '../../../protocol/messages.ts'
import type { Fields } from '../../../protocol/types.ts'
import { Gathered } from '../../../runtime/bytes.ts'
import { redact } from '../../../runtime/redact.ts'
import { ClientError, isRpcError, ServerError, tooLarge } from '../../errors.ts'
import type { Operation } from '../../operations/operation.ts'
import type { HttpEndpoint } from './endpoint.ts'
import type { HttpResponse } from './sender.ts'

const REFUSAL_BYTES = 1024 * 1024
const REFUSAL_DEPTH = 100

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
  const text = await readText(response, REFUSAL_BYTES, endpoint).catch(() => '')
  const secrets = endpoint.secretsOf(operation)
  const { jsonrpc, id, error, error_description } = fieldsIn(text)
  if (jsonrpc === '2.0' && isRpcError(error)) {
    const safe = {
      code: error.code,
      message: redact(error.message, secrets),
      data: withoutSecrets(error.data, secrets),
    }
    return { error: new ServerError(safe, status), body: writeJson({ jsonrpc, id, error: safe }) }
  }
  // OAuth's error documents have their sentence in this field.
  const reason = redact(typeof error_description === 'string' ? error_description : text, secrets).trim()
  const said = reason === '' || /html/.test(response.header('content-type') ?? '') ? '' : `: ${quote(reason)}`
  const isDenied = status === 401 || status === 403
  const advice = isDenied ? ' Check the token or auth option.' : status === 404 ? ' Check the path of the URL.' : ''
  const message = `${endpoint.name} answered with HTTP ${status}${said}.${advice}`
  return { error: new ClientError(isDenied ? 'unauthorized' : 'http', message, { status }) }
}

/** Programs read an error's data, so a string is changed only if it holds a whole secret. */
function withoutSecrets(data: unknown, secrets: string[]): unknown {
  if (typeof data === 'string') return secrets.some((secret) => data.includes(secret)) ? redact(data, secrets) : data
  if (Array.isArray(data)) return data.map((each) => withoutSecrets(each, secrets))
  if (!isObject(data)) return data
  return Object.fromEntries(withoutSecrets(Object.entries(data), secrets) as [string, unknown][])
}

function fieldsIn(text: string): Fields {
  try {
    return Object(parseJson(text, REFUSAL_DEPTH))
  } catch {
    return {}
  }
}

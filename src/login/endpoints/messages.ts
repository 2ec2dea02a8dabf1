// Reading OAuth requests, and writing the answers that programs read.
import { ProtocolError } from '../../protocol/errors.ts'
import { writeJson } from '../../protocol/json.ts'
import { Refusal } from '../refusal.ts'

/** These endpoints use no cookies, so a page on any origin may call them. */
export const OPEN_TO_PAGES = { 'access-control-allow-origin': '*' }

/** A parameter's value. An empty one counts as absent, and a repeated one is refused (RFC 6749, 3.1). */
export function parameter(parameters: URLSearchParams, name: string): string | undefined {
  const values = parameters.getAll(name)
  if (values.length > 1) throw new Refusal('invalid_request', `The parameter ${name} is given more than once.`)
  return values[0] || undefined
}

export function requiredParameter(parameters: URLSearchParams, name: string): string {
  const value = parameter(parameters, name)
  if (value === undefined) throw new Refusal('invalid_request', `The parameter ${name} is missing.`)
  return value
}

export async function readForm(request: Request): Promise<URLSearchParams> {
  const text = await request.text()
  if (text.startsWith('{'))
    throw new Refusal('invalid_request', 'Send the parameters as application/x-www-form-urlencoded, not as JSON.')
  return new URLSearchParams(text)
}

export function json(body: unknown, status = 200, headers: Record<string, string> = {}): Response {
  return new Response(writeJson(body), {
    status,
    headers: { ...OPEN_TO_PAGES, 'content-type': 'application/json', 'cache-control': 'no-store', ...headers },
  })
}

export function jsonRefusal({ code, description, status }: Refusal, request: Request): Response {
  const body = { error: code, error_description: description }
  if (status === 503 || status === 429) return json(body, status, { 'retry-after': '5' })
  if (code !== 'invalid_client') return json(body, status)
  // The challenge would make a browser ask for a password, so it goes only to a client that used that scheme.
  return json(body, 401, request.headers.has('authorization') ? { 'www-authenticate': 'Basic realm="oauth"' } : {})
}

/** What the caller is told of an error. An unexpected one is reported, and they learn only its id. */
export function refusalFor(error: unknown, report: (error: unknown) => string): Refusal {
  if (error instanceof Refusal) return error
  // The store has reported its own failure.
  if (error instanceof ProtocolError)
    return new Refusal('temporarily_unavailable', error.message, error.status === 429 ? 429 : 503)
  return new Refusal(
    'temporarily_unavailable',
    `The sign-in could not be checked (error ${report(error)}). Try again shortly.`,
    503,
  )
}

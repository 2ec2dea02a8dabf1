import { isSecure, parseUrl, shown } from '../network/addresses.ts'
import { UnsafeUrlError } from '../network/public-fetch.ts'
import { quote } from '../protocol/errors.ts'
import { readJson } from '../protocol/json.ts'
import { Gathered } from '../runtime/bytes.ts'
import { redactError } from '../runtime/redact.ts'
import { OAuthError } from './oauth-error.ts'

const MAX_BYTES = 1 << 20
const MAX_REDIRECTS = 3

/** The way to servers that somebody else has named. */
export interface Network {
  fetch(url: string, init: RequestInit): Promise<Response>
  /** Milliseconds for a request, its body included. */
  timeout: number
  /** The most that a response may hold. Default: 1 MiB. */
  maxBytes?: number
  /** Drops the request in progress. */
  signal?: AbortSignal | undefined
  /** Parses a URL, and throws unless it may be visited. `role` names it in the error. */
  vet(url: unknown, role: string): URL
}

export interface JsonReply {
  status: number
  headers: Headers
  /** Absent unless the body is a JSON object. */
  body: Record<string, unknown> | undefined
  text: string
}

/** A network whose every URL the author has named, or a server that the author trusts. */
export function trustedNetwork(ownFetch: typeof fetch | undefined, timeout: number): Network {
  function vet(location: unknown, role: string): URL {
    const text = String(location)
    if (URL.canParse(text) && isSecure(new URL(text))) return new URL(text)
    throw new TypeError(`${role} is ${quote(text)}. It must be an https: URL, or on loopback.`)
  }
  return { fetch: (url, init) => (ownFetch ?? fetch)(url, init), timeout, vet }
}

/** One request, bounded in time and size. It follows no redirect, which could take credentials elsewhere. */
export async function requestJson(
  { fetch, timeout, maxBytes = MAX_BYTES, signal }: Omit<Network, 'vet'>,
  url: URL,
  init: RequestInit = {},
  secrets: readonly string[] = [],
): Promise<JsonReply> {
  signal?.throwIfAborted()
  // Not `AbortSignal.any`, under which Node 20 may collect a time-out's signal before it fires.
  const controller = new AbortController()
  const drop = (): void => controller.abort()
  const timer = setTimeout(() => controller.abort(new Error(`it had no answer within ${timeout} ms.`)), timeout)
  signal?.addEventListener('abort', drop)
  try {
    const headers = { accept: 'application/json', ...init.headers }
    const response = await fetch(url.href, { ...init, headers, redirect: 'manual', signal: controller.signal })
    const text = await readText(response, maxBytes)
    return { status: response.status, headers: response.headers, body: parseObject(text), text }
  } catch (error) {
    signal?.throwIfAborted()
    if (error instanceof UnsafeUrlError) {
      throw new OAuthError('unsafe_url', `${error.message} If you trust it, add its origin to \`trustedOrigins\`.`)
    }
    const cause = redactError(error, secrets)
    throw new OAuthError('unreachable', `The request to ${shown(url)} failed: ${cause.message}`, { cause })
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', drop)
  }
}

/** Posts to an endpoint. A redirect that keeps the method is followed within the origin, as to add a final slash. */
export async function post(
  network: Network,
  url: URL,
  init: { headers: Record<string, string>; body: string },
  secrets: readonly string[] = [],
): Promise<JsonReply> {
  for (let target = url, hops = 0; ; hops++) {
    const reply = await requestJson(network, target, { ...init, method: 'POST' }, secrets)
    const next = reply.status === 307 || reply.status === 308 ? redirectOf(reply, target) : undefined
    if (next?.origin !== url.origin || hops === MAX_REDIRECTS) return reply
    target = next
  }
}

/**
 * The public JSON documents at those of the locations that have one. An outage at one location does not hide a document
 * at the next. It is thrown at the end, so that it does not pass for an absence.
 */
export async function* findDocuments(
  network: Network,
  locations: readonly string[],
  role: string,
): AsyncGenerator<{ location: string; document: Record<string, unknown> }> {
  let outage: OAuthError | undefined
  for (const location of new Set(locations)) {
    const { status, body } = await getDocument(network, network.vet(location, role), role)
    if (isSuccess(status) && body) yield { location, document: body }
    if (status >= 500 || status === 429) {
      outage ??= new OAuthError(
        'unreachable',
        `${shown(new URL(location))} answered with HTTP ${status}. Try again later.`,
      )
    }
  }
  if (outage) throw outage
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300
}

async function getDocument(network: Network, url: URL, role: string): Promise<JsonReply> {
  for (let target = url, hops = 0; ; hops++) {
    const reply = await requestJson(network, target)
    const next = redirectOf(reply, target)
    if (!next || hops === MAX_REDIRECTS) return reply
    target = network.vet(next.href, `${role}, after a redirect,`)
  }
}

function redirectOf({ status, headers }: JsonReply, from: URL): URL | undefined {
  const location = status >= 300 && status < 400 && headers.get('location')
  return location ? parseUrl(location, from) : undefined
}

async function readText(response: Response, maxBytes: number): Promise<string> {
  const reader = response.body?.getReader()
  const body = new Gathered()
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    body.add(part.value)
    if (body.length > maxBytes) {
      await reader?.cancel()
      throw new Error(`the response is larger than ${maxBytes === MAX_BYTES ? '1 MiB' : `${maxBytes} bytes`}.`)
    }
  }
  return body.take()
}

/** Never throws, because a parser's error quotes its input. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = readJson(text)
    return value && typeof value === 'object' && !Array.isArray(value) ? (value as Record<string, unknown>) : undefined
  } catch {
    return undefined
  }
}

/** The strings of a list in somebody else's document; nothing if it is no list. */
export function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((entry) => typeof entry === 'string') : []
}

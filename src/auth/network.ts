import { shown } from '../network/addresses.ts'
import { Gathered } from '../runtime/bytes.ts'
import { redactError } from '../runtime/redact.ts'
import { OAuthError } from './oauth-error.ts'

const MAX_BYTES = 1 << 20
const MAX_REDIRECTS = 3

/** The way to servers that somebody else has named. */
export interface Network {
  fetch: typeof fetch
  /** Milliseconds for a request, its body included. */
  timeout: number
  /** Drops the request in progress. */
  signal?: AbortSignal
  /** Parses a URL, and throws unless it may be visited. `role` names it in the error. */
  vet(url: unknown, role: string): URL
}

export interface JsonReply {
  status: number
  headers: Headers
  /** Absent unless the body is a JSON object. */
  body: Record<string, unknown> | undefined
}

/** One request, bounded in time and size. It follows no redirect, which could take credentials elsewhere. */
export async function requestJson(
  { fetch, timeout, signal }: Network,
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
    return { status: response.status, headers: response.headers, body: parseObject(await readText(response)) }
  } catch (error) {
    signal?.throwIfAborted()
    const cause = redactError(error, secrets)
    throw new OAuthError('unreachable', `The request to ${shown(url)} failed: ${cause.message}`, { cause })
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', drop)
  }
}

/** A public JSON document, or `undefined` if there is none at that URL. An outage is an error, not an absence. */
export async function findDocument(network: Network, location: string, role: string): Promise<JsonReply['body']> {
  let url = network.vet(location, role)
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const { status, headers, body } = await requestJson(network, url)
    if (status >= 500 || status === 429) {
      throw new OAuthError('unreachable', `${shown(url)} answered with HTTP ${status}. Try again later.`)
    }
    const next = status >= 300 && status < 400 && headers.get('location')
    if (!next) return status === 200 ? body : undefined
    url = network.vet(URL.canParse(next, url) ? new URL(next, url).href : next, `${role}, after a redirect,`)
  }
  return undefined
}

async function readText(response: Response): Promise<string> {
  const reader = response.body?.getReader()
  const body = new Gathered()
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    body.add(part.value)
    if (body.length > MAX_BYTES) {
      await reader?.cancel()
      throw new Error('the response is larger than 1 MiB.')
    }
  }
  return body.take()
}

/** Never throws, because a parser's error quotes its input. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text)
    return value && typeof value === 'object' && !Array.isArray(value) ? value : undefined
  } catch {
    return undefined
  }
}

/** The strings of a list in somebody else's document; nothing if it is no list. */
export function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((entry) => typeof entry === 'string') : []
}

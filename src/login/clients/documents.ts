// Client ID metadata documents: a client's id is a URL, where it describes itself.
import { type JsonReply, requestJson, strings } from '../../auth/network.ts'
import { OAuthError } from '../../auth/oauth-error.ts'
import { type PublicFetch, type PublicFetchOptions, publicFetch } from '../../network/public-fetch.ts'
import { quote } from '../../protocol/errors.ts'
import { Refusal } from '../refusal.ts'
import { displayName, type OAuthClient } from './client.ts'
import { hasDotSegment } from './redirects.ts'

const MAX_BYTES = 16 * 1024
const TIMEOUT = 5000
const LONGEST_ID = 1024
/** Strangers choose these URLs, so the requests that they can cause at once are few. */
const MAX_FETCHES = 64
const MAX_FETCHES_FOR_HOST = 4
const MAX_CACHED = 500
const DEFAULT_CACHE_MS = 5 * 60_000
const LONGEST_CACHE_MS = 3_600_000

export function isDocumentUrl(clientId: string): boolean {
  return /^https?:\/\//.test(clientId)
}

export class ClientDocuments {
  readonly #fetch: PublicFetch
  readonly #cached = new Map<string, { client: OAuthClient; until: number }>()
  readonly #fetching = new Map<string, { host: string; client: Promise<OAuthClient> }>()

  constructor(options: PublicFetchOptions | undefined) {
    this.#fetch = publicFetch(options)
  }

  async find(id: string): Promise<OAuthClient> {
    const cached = this.#cached.get(id)
    if (cached && Date.now() < cached.until) return cached.client
    const underWay = this.#fetching.get(id)
    if (underWay) return underWay.client

    const url = documentUrl(id)
    const forHost = [...this.#fetching.values()].filter(({ host }) => host === url.hostname)
    if (this.#fetching.size >= MAX_FETCHES || forHost.length >= MAX_FETCHES_FOR_HOST) {
      if (cached && Date.now() < cached.until + LONGEST_CACHE_MS) return cached.client
      throw new Refusal('temporarily_unavailable', 'Too many applications are being looked up. Try again shortly.', 503)
    }
    const client = this.#load(id, url).finally(() => this.#fetching.delete(id))
    this.#fetching.set(id, { host: url.hostname, client })
    return client
  }

  async #load(id: string, url: URL): Promise<OAuthClient> {
    const reply = await requestJson({ fetch: this.#fetch, timeout: TIMEOUT, maxBytes: MAX_BYTES }, url).catch(
      (error) => {
        if (!(error instanceof OAuthError)) throw error
        // One message for every cause, or a stranger could learn which names exist on our network.
        throw unusable(id, 'could not be fetched. It must be at a public HTTPS address, within 16 KiB and five seconds')
      },
    )
    const client = clientIn(id, reply)
    this.#cached.delete(id)
    if (this.#cached.size >= MAX_CACHED) this.#cached.delete(this.#cached.keys().next().value as string)
    this.#cached.set(id, { client, until: Date.now() + cacheTime(reply.headers) })
    return client
  }
}

function documentUrl(id: string): URL {
  const url = id.length <= LONGEST_ID && URL.canParse(id) ? new URL(id) : undefined
  if (url && url.pathname !== '/' && !/[^!-~]|[#\\]/.test(id) && !hasDotSegment(id)) return url
  throw unusable(id, 'must be at a URL with a path, and with no fragment or dot segment')
}

function clientIn(id: string, { status, body }: JsonReply): OAuthClient {
  if (status !== 200) throw unusable(id, `was answered with HTTP ${status}`)
  if (!body) throw unusable(id, 'is not a JSON object')
  if (body.client_id !== id) throw unusable(id, 'names another client_id than its own URL')
  if (body.client_secret !== undefined) throw unusable(id, 'holds a client secret')
  const methods = [body.token_endpoint_auth_method ?? 'none', ...strings(body.token_endpoint_auth_methods_supported)]
  if (!methods.includes('none')) throw unusable(id, 'does not offer the authentication method "none"')
  const name = displayName(body.client_name) ?? new URL(id).host
  return { id, name, source: 'document', redirectUris: strings(body.redirect_uris) }
}

function cacheTime(headers: Headers): number {
  const control = headers.get('cache-control') ?? ''
  if (/no-store|no-cache/i.test(control)) return 0
  const seconds = /\bmax-age=(\d+)/i.exec(control)?.[1]
  return seconds ? Math.min(Number(seconds) * 1000, LONGEST_CACHE_MS) : DEFAULT_CACHE_MS
}

function unusable(id: string, problem: string): Refusal {
  return new Refusal('invalid_client', `The application's description at ${quote(id)} ${problem}.`)
}

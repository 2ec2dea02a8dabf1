// One signed POST, by Standard Webhooks, to an address that has been checked.
import { Webhook } from 'standardwebhooks'
import { ErrorCode, type Fields, ProtocolError, type PublicFetch, publicFetch, writeJson } from '../../../index.ts'
import { readBody } from '../body.ts'
import type { WebhookSettings } from '../feed/options.ts'
import { type DeliveryFailure, SUBSCRIPTION_HEADER } from '../wire.ts'
import type { WebhookRecord } from './records.ts'

export type Endpoint = Pick<WebhookRecord, 'url' | 'secret' | 'previous'>

/** What is sent. Every attempt at it has the same id. */
export interface Message {
  readonly id: string
  readonly body: string
}

export interface Answer {
  readonly failure?: DeliveryFailure
  readonly status?: number
  /** Only where it was asked for. */
  readonly text?: string
}

const SECRET = /^whsec_((?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)$/
const ANSWER_BYTES = 4096

export function messageOf(body: Fields): Message {
  const random = crypto.randomUUID().replaceAll('-', '')
  return { id: body.type ? `msg_${body.type}_${random}` : `msg_${random}`, body: writeJson(body) }
}

export class Sender {
  readonly #fetch: PublicFetch
  readonly #trustedOrigins: readonly string[]
  readonly #timeoutMs: number

  constructor({ network, timeoutMs }: WebhookSettings) {
    this.#fetch = publicFetch(network)
    this.#trustedOrigins = (network.trustedOrigins ?? []).map((origin) => new URL(origin).origin)
    this.#timeoutMs = timeoutMs
  }

  /** Throws for an endpoint that could never be sent to. Its address is checked at each POST. */
  check({ url, secret }: Endpoint): void {
    const { protocol, origin = '', username, password } = URL.canParse(url) ? new URL(url) : ({} as Partial<URL>)
    if (username || password || !(protocol === 'https:' || this.#trustedOrigins.includes(origin))) {
      throw new ProtocolError(ErrorCode.InvalidParams, 'delivery.url must be an https: URL with no user name.')
    }
    const bytes = secret.length < 100 ? atob(SECRET.exec(secret)?.[1] ?? '').length : 0
    if (bytes >= 24 && bytes <= 64) return
    throw new ProtocolError(
      ErrorCode.InvalidParams,
      'delivery.secret must be "whsec_" and the base64 of 24 to 64 random bytes.',
    )
  }

  /** Never rejects. */
  async post(subscriptionId: string, endpoint: Endpoint, { id, body }: Message, wantsText = false): Promise<Answer> {
    const { url, secret, previous } = endpoint
    const now = new Date()
    const secrets = previous && previous.expiresAt > now.getTime() ? [secret, previous.secret] : [secret]
    const signal = AbortSignal.timeout(this.#timeoutMs)
    try {
      const headers = {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': secrets.map((key) => new Webhook(key).sign(id, now, body)).join(' '),
        [SUBSCRIPTION_HEADER]: subscriptionId,
      }
      const response = await this.#fetch(url, { method: 'POST', headers, body, signal })
      const { ok, status } = response
      if (ok && wantsText) return { status, text: new TextDecoder().decode(await readBody(response, ANSWER_BYTES)) }
      response.body?.cancel().catch(() => {})
      return ok ? { status } : { status, failure: status >= 500 ? 'http_5xx' : 'http_4xx' }
    } catch (error) {
      return { failure: signal.aborted ? 'timeout' : isTlsError(error) ? 'tls_error' : 'connection_refused' }
    }
  }
}

function isTlsError(error: unknown): boolean {
  const { code, cause } = Object(error)
  return /CERT|TLS|SSL|EPROTO|UNABLE_TO_VERIFY/.test(code ?? cause?.code ?? '')
}

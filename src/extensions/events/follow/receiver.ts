import { Webhook } from 'standardwebhooks'
import { type Fields, readJson, toBase64 } from '../../../index.ts'
import { readBody } from '../body.ts'
import { isFields, WEBHOOK_BYTES } from '../wire.ts'

/** Receives the webhooks of the subscriptions that were given it, in this process. */
export interface WebhookReceiver {
  /** Answers one request. Serve it at the receiver's URL, and pass on the query. */
  readonly handler: (request: Request) => Promise<Response>
  /** For `followEvents`: makes the way in for one subscription. */
  open(): WebhookRoute
}

/** One subscription's own URL and secret. */
export interface WebhookRoute {
  readonly url: string
  readonly secret: string
  /** Sets what takes each verified body. It says whether it had room, and throws for a malformed one. */
  onMessage(take: (body: Fields) => boolean): void
  close(): void
}

/** The server tells subscriptions apart by their URL, so with one each they never share a position or a secret. */
const ROUTE_PARAM = 'subscription'

/**
 * Makes a receiver for webhooks. `url` is where servers can reach its `handler`, which checks each signature and
 * timestamp and answers the server's challenge.
 *
 * @example
 * const webhook = webhookReceiver('https://agent.example.com/hooks')
 * app.post('/hooks', (context) => webhook.handler(context.req.raw))
 * for await (const event of followEvents(client, 'incident.created', { webhook })) console.log(event.data)
 */
export function webhookReceiver(url: string | URL): WebhookReceiver {
  if (!URL.canParse(String(url)))
    throw new TypeError('webhookReceiver() takes the whole URL at which servers reach it.')
  const routes = new Map<string, { readonly secret: string; take(body: Fields): boolean }>()
  const answer = (status: number, text?: string): Response => new Response(text, { status })

  async function handler(request: Request): Promise<Response> {
    if (request.method !== 'POST') return new Response(null, { status: 405, headers: { allow: 'POST' } })
    const bytes = await readBody(request, WEBHOOK_BYTES)
    if (!bytes) return answer(413, `A webhook's body has at most ${WEBHOOK_BYTES} bytes.`)
    const route = routes.get(new URL(request.url).searchParams.get(ROUTE_PARAM) ?? '')
    if (!route) return answer(503, 'This process has no such subscription.')
    try {
      new Webhook(route.secret).verify(bytes, Object.fromEntries(request.headers), { jsonParse: false })
    } catch {
      return answer(401, 'The signature or its timestamp is not valid.')
    }
    try {
      const body = readJson(new TextDecoder().decode(bytes))
      if (!isFields(body)) return answer(400, 'The body is no JSON object.')
      if (body.type === 'verification') return Response.json({ challenge: body.challenge })
      return route.take(body) ? answer(204) : answer(503, 'The subscriber is behind.')
    } catch (error) {
      return answer(400, (error as Error).message)
    }
  }

  function open(): WebhookRoute {
    const key = crypto.randomUUID()
    const own = new URL(url)
    own.searchParams.set(ROUTE_PARAM, key)
    const secret = `whsec_${toBase64(crypto.getRandomValues(new Uint8Array(32)))}`
    return {
      url: own.href,
      secret,
      onMessage: (take) => void routes.set(key, { secret, take }),
      close: () => void routes.delete(key),
    }
  }

  return { handler, open }
}

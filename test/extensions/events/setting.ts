// What the tests of events share: a feed of numbered incidents, clients, and receivers on the loopback interface.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { Client, Registry } from 'pipit-mcp'
import { type EventFeed, events, eventsClient, followEvents, webhookReceiver } from 'pipit-mcp/events'
import { onTestFinished, vi } from 'vitest'
import { z } from 'zod'

export const NAME = 'incident.created'
export const MODES = ['poll', 'push', 'webhook'] as const
export const SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`

export const eventually = (check, timeout = 20_000) => vi.waitFor(check, { timeout, interval: 10 })
export const range = (length: number, first = 0) => Array.from({ length }, (_, n) => first + n)

/** Serves a fetch handler until the end of the test, and gives its origin. */
export async function serveFetch(handler: (request: Request) => Response | Promise<Response>) {
  const server = createServer(async (incoming, outgoing) => {
    try {
      const body = incoming.method === 'POST' ? await buffer(incoming) : undefined
      const hungUp = new AbortController()
      outgoing.on('close', () => hungUp.abort())
      const init = { method: incoming.method, headers: incoming.headers, body, signal: hungUp.signal } as RequestInit
      const response = await handler(new Request(origin + incoming.url, init))
      outgoing.writeHead(response.status, Object.fromEntries(response.headers))
      for await (const piece of response.body ?? []) outgoing.write(piece)
      outgoing.end()
    } catch {
      outgoing.destroy()
    }
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return origin
}

/** A receiver. `intercept` may answer a request in its place. */
export async function startReceiver() {
  const hooks = { intercept: (_request): unknown => undefined }
  const origin = await serveFetch(
    async (request) => ((await hooks.intercept(request.clone())) as Response) ?? webhook.handler(request),
  )
  const webhook = webhookReceiver(`${origin}/hooks`)
  return Object.assign(hooks, { origin, webhook })
}

export function clientOf(target, options = {}) {
  const client = new Client(target, { extensions: [eventsClient()], ...options })
  onTestFinished(() => client.close())
  return client
}

/** A client in this process, signed in as "tenant/name" or "name". */
export function clientAs(registry, subject: string, more = {}) {
  return clientOf({
    connect: (receiver) => registry.connect(receiver, { principal: { subject, scopes: [], ...more } }),
  })
}

export async function incidents({ type = {}, feed: settings = {}, webhooks = {}, registry: options = {} } = {}) {
  const receiver = await startReceiver()
  const trusting = { trustedOrigins: [receiver.origin], retryMs: [10, 10], ...webhooks }
  const declaration = {
    input: z.object({ service: z.string().optional() }),
    payload: z.object({ n: z.number(), service: z.string().optional() }),
    match: (data, args) => !args.service || data.service === args.service,
    ...type,
  }
  const feed = events({ pollMs: 10, webhooks: trusting, ...settings }).type(NAME, declaration)
  const errors: unknown[] = []
  const registry = new Registry('ops', '1.0', { onError: (error) => errors.push(error), ...options }).extension(feed)
  onTestFinished(() => registry.close())
  const follow = (more = {}, client = clientAs(registry, 'ada')) =>
    collect(client, { webhook: receiver.webhook, ...more })
  return { feed: feed as EventFeed, declaration, registry, receiver, errors, follow }
}

/** Follows the incidents. `seen` gets each one's number and each gap, and `ended` is the loop's error. */
export async function collect(client, options = {}, name = NAME) {
  const seen: unknown[] = []
  const subscription = followEvents(client, name, { minPollMs: 10, onGap: () => seen.push('gap'), ...options })
  const read = async () => {
    for await (const { data } of subscription) seen.push(data.n)
  }
  const ended = read().catch((error) => error)
  await subscription.ready
  return { seen, subscription, ended }
}

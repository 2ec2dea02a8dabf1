// `events/subscribe` and `events/unsubscribe`.
import {
  canonicalJson,
  type Exchange,
  type ExtensionHost,
  type Fields,
  type Principal,
  ProtocolError,
} from '../../../index.ts'
import type { Channels, SubscriptionParams } from '../feed/channels.ts'
import type { WebhookSettings } from '../feed/options.ts'
import { EventsErrorCode } from '../wire.ts'
import { Directory } from './directory.ts'
import { digestOf, Records, type WebhookRecord } from './records.ts'
import { Sender } from './sender.ts'
import { Verifier } from './verifier.ts'
import { WebhookWorker } from './worker.ts'

export interface UnsubscribeParams extends Pick<SubscriptionParams, 'name' | 'arguments'> {
  readonly delivery: { readonly url: string }
}

export interface SubscribeParams extends SubscriptionParams {
  readonly delivery: { readonly url: string; readonly secret: string }
  readonly ttlMs?: number | bigint | null
}

const SHORTEST_TTL_MS = 1000
/** How long deliveries are signed with both secrets after a rotation. */
const ROTATION_MS = 300_000

export class Webhooks {
  readonly #channels: Channels
  readonly #ttlMs: number
  readonly #records: Records<WebhookRecord>
  readonly #directory: Directory
  readonly #sender: Sender
  readonly #verifier: Verifier
  readonly #makeWorker: () => WebhookWorker
  #worker: WebhookWorker | undefined

  constructor(host: ExtensionHost, channels: Channels, settings: WebhookSettings) {
    const { sessionStore } = host
    this.#channels = channels
    this.#ttlMs = settings.ttlMs
    this.#records = new Records(sessionStore, 'event-webhook:')
    this.#directory = new Directory(sessionStore, settings.perCaller)
    this.#sender = new Sender(settings)
    this.#verifier = new Verifier(sessionStore, this.#sender, settings.ttlMs)
    const shared = {
      records: this.#records,
      directory: this.#directory,
      sender: this.#sender,
      retryMs: settings.retryMs,
      isRevoked: host.isRevoked,
    }
    this.#makeWorker = () => new WebhookWorker(host, channels, settings, shared)
    try {
      // Stored subscriptions are taken up after a restart, whether or not a request comes.
      this.#worker = this.#makeWorker()
    } catch {
      // workerd has no timers and no randomness at start-up. There the first subscription makes the worker.
    }
  }

  async subscribe(params: SubscribeParams, ex: Exchange): Promise<Fields> {
    const { name, arguments: args = {}, delivery } = params
    const { url, secret } = delivery
    const { id, holder, principal } = await identify(params, ex)
    const { channel, subscriber, from } = await this.#channels.admit(params, 'webhook', ex)
    this.#sender.check(delivery)
    this.#worker ??= this.#makeWorker()

    const known = await this.#records.get(id)
    if (!known) await this.#verifier.verify(id, { url, secret }, ex.caller)
    const first = known ? undefined : await channel.source.read(subscriber, from, 1)
    const expiresAt = this.#expiry(params.ttlMs, principal)
    // A delivery keeps the principal that it began with, so it begins again for a caller whose token has changed.
    const goesOn = known !== undefined && canonicalJson(known.principal) === canonicalJson(principal)
    const listing = { name, holder, expiresAt, worker: goesOn ? undefined : await this.#worker.enlist() }
    await this.#directory.put(id, listing)

    const given = { name, arguments: args, principal, tenant: ex.tenant, url, secret, expiresAt }
    const fresh = known ?? { ...given, cursor: first?.start as string, notBefore: from.notBefore, status: {} }
    const refreshed = (record: WebhookRecord = fresh): WebhookRecord => {
      const rotated = { secret: record.secret, expiresAt: Date.now() + ROTATION_MS }
      return { ...record, ...given, previous: record.secret === secret ? record.previous : rotated }
    }
    const record = (await this.#records.update(id, refreshed, ex.rateKey).catch(async (error) => {
      if (!known) await this.#directory.remove(id, holder)
      throw error
    })) as WebhookRecord
    if (!goesOn) this.#worker.start(id, listing)
    return {
      id,
      refreshBefore: new Date(expiresAt).toISOString(),
      cursor: record.cursor,
      truncated: first?.truncated === true || record.owesGap === true,
      deliveryStatus: known && { active: true, ...record.status },
    }
  }

  async unsubscribe(params: UnsubscribeParams, ex: Exchange): Promise<void> {
    const { id, holder } = await identify(params, ex)
    if (!(await this.#records.get(id))) {
      const message = 'You have no webhook subscription with this name, these arguments and this URL.'
      throw new ProtocolError(EventsErrorCode.NotFound, message, { data: { kind: 'subscription' } })
    }
    await this.#records.delete(id)
    this.#worker?.stop(id)
    await this.#directory.remove(id, holder)
  }

  async close(): Promise<void> {
    await this.#worker?.close()
  }

  /** A subscription lasts no longer than its token: only a refresh shows that its caller can still sign in. */
  #expiry(askedMs: SubscribeParams['ttlMs'], { expiresAt = Number.POSITIVE_INFINITY }: Principal): number {
    const now = Date.now()
    const wantedMs = Math.min(Number(askedMs ?? this.#ttlMs), expiresAt - now)
    return now + Math.min(Math.max(wantedMs, SHORTEST_TTL_MS), this.#ttlMs)
  }
}

async function identify(
  { name, arguments: args = {}, delivery }: UnsubscribeParams,
  { principal, caller }: Exchange,
): Promise<{ id: string; holder: string; principal: Principal }> {
  if (!principal)
    throw new ProtocolError(EventsErrorCode.Forbidden, 'Webhooks are only for callers who have signed in.')
  return { id: `sub_${await digestOf([caller, delivery.url, name, args])}`, holder: await digestOf(caller), principal }
}

// Before an endpoint is sent events, it shows that it wants them by echoing a challenge.
import { FairLimit, ProtocolError, readJson, type SessionStore } from '../../../index.ts'
import { EventsErrorCode } from '../wire.ts'
import { digestOf } from './records.ts'
import { type Endpoint, messageOf, type Sender } from './sender.ts'

/** A challenge counts against its caller's shares while it is under way, and for this long if it fails. */
const PENALTY_MS = 60_000
const CHALLENGES_PER_HOST = 100
const CHALLENGES_PER_WORKER = 1000

export class Verifier {
  readonly #store: SessionStore
  readonly #sender: Sender
  readonly #ttlMs: number
  readonly #underWay = new Map<string, Promise<void>>()
  readonly #onWorker = new FairLimit(CHALLENGES_PER_WORKER)
  readonly #byHost = new Map<string, FairLimit>()

  constructor(store: SessionStore, sender: Sender, ttlMs: number) {
    this.#store = store
    this.#sender = sender
    this.#ttlMs = ttlMs
  }

  /** One handshake covers all of a caller's subscriptions to a URL, on every worker. */
  async verify(subscriptionId: string, endpoint: Endpoint, caller: string): Promise<void> {
    const key = `event-endpoint:${await digestOf([caller, endpoint.url])}`
    const verify = async (): Promise<void> => {
      if (await this.#store.get(key)) return
      await this.#withinShares(new URL(endpoint.url).hostname, caller, () => this.#challenge(subscriptionId, endpoint))
      await this.#store.create(key, true, this.#ttlMs, { owner: caller })
    }
    const verified = this.#underWay.get(key) ?? verify().finally(() => this.#underWay.delete(key))
    this.#underWay.set(key, verified)
    return verified
  }

  async #challenge(subscriptionId: string, endpoint: Endpoint): Promise<void> {
    const body = { type: 'verification', challenge: crypto.randomUUID() }
    const { failure, status, text = '' } = await this.#sender.post(subscriptionId, endpoint, messageOf(body), true)
    // Digests are compared, so that the time taken says nothing of the challenge.
    if (!failure && (await digestOf(echoIn(text))) === (await digestOf(body.challenge))) return
    const reason = status === undefined ? failure : 'challenge_failed'
    const message = `The webhook's endpoint was not verified (${reason}). It must be at a public address, and echo the challenge.`
    throw new ProtocolError(EventsErrorCode.CallbackEndpointError, message, { data: { reason } })
  }

  async #withinShares(host: string, caller: string, challenge: () => Promise<void>): Promise<void> {
    const onHost = this.#byHost.get(host) ?? new FairLimit(CHALLENGES_PER_HOST)
    const limits = [this.#onWorker, onHost]
    if (!limits.every((limit) => limit.admits(caller))) {
      const data = { limit: 'verification', retryAfterMs: PENALTY_MS }
      const message = 'Too many of your endpoints are being verified, or have just failed to be. Try again in a minute.'
      throw new ProtocolError(EventsErrorCode.ResourceExhausted, message, { data })
    }
    this.#byHost.set(host, onHost)
    for (const limit of limits) limit.add(caller)
    const release = (): void => {
      for (const limit of limits) limit.remove(caller)
      if (onHost.total === 0) this.#byHost.delete(host)
    }
    await challenge().then(release, (error) => {
      setTimeout(release, PENALTY_MS).unref?.()
      throw error
    })
  }
}

function echoIn(text: string): unknown {
  try {
    return Object(readJson(text)).challenge
  } catch {
    return undefined
  }
}

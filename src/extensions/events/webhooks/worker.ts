import { type ExtensionHost, ProtocolError } from '../../../index.ts'
import { BEATS_PER_LEASE, Lease } from '../../lease.ts'
import type { Channels } from '../feed/channels.ts'
import type { WebhookSettings } from '../feed/options.ts'
import { Delivery, type DeliveryServices } from './delivery.ts'
import { type Listing, type Listings, PARTS, partOf } from './directory.ts'

/** This worker's share of the deliveries: the webhooks that were made here, and those whose worker has gone. */
export class WebhookWorker {
  readonly #host: ExtensionHost
  readonly #channels: Channels
  readonly #services: DeliveryServices
  readonly #running = new Map<string, { readonly delivery: Delivery; readonly part: string }>()
  readonly #heartbeat: ReturnType<typeof setInterval>
  #sweeping: Promise<void> | undefined
  #isClosed = false

  constructor(
    host: ExtensionHost,
    channels: Channels,
    settings: WebhookSettings,
    shared: Omit<DeliveryServices, 'lease'>,
  ) {
    this.#host = host
    this.#channels = channels
    this.#services = { ...shared, lease: new Lease(host.sessionStore, 'event-worker', settings.leaseMs) }
    this.#heartbeat = setInterval(() => this.#beat(), settings.leaseMs / BEATS_PER_LEASE)
    this.#heartbeat.unref?.()
  }

  /** Gives this worker's name, once the others can see that it is alive. */
  async enlist(): Promise<string> {
    await this.#services.lease.hold()
    return this.#services.lease.worker
  }

  /** Starts a webhook's delivery, in place of any that this worker had for it. */
  start(id: string, { name, holder }: Listing): void {
    const channel = this.#channels.get(name)
    this.stop(id)
    if (!channel || this.#isClosed) return
    const running = { delivery: new Delivery(this.#services, id, holder), part: partOf(holder) }
    this.#running.set(id, running)
    void this.#channels
      .listen()
      .then(() => running.delivery.run(channel))
      .catch((error) => this.#report(error))
      .finally(() => this.#running.get(id) === running && this.#running.delete(id))
  }

  stop(id: string): void {
    this.#running.get(id)?.delivery.stop()
    this.#running.delete(id)
  }

  /** Stops delivering, and leaves its webhooks for the others to take at their next sweep. */
  async close(): Promise<void> {
    this.#isClosed = true
    clearInterval(this.#heartbeat)
    await this.#sweeping
    const parts = new Set([...this.#running.values()].map(({ part }) => part))
    for (const id of this.#running.keys()) this.stop(id)
    const isMine = ({ worker }: Listing): boolean => worker === this.#services.lease.worker
    for (const part of parts) await this.#assign(part, isMine, undefined)
  }

  #beat(): void {
    // Not left to the sweep, which may take longer than a heartbeat.
    if (this.#running.size > 0) this.#services.lease.renew().catch((error) => this.#report(error))
    this.#sweeping ??= this.#sweep()
      .catch((error) => this.#report(error))
      .finally(() => {
        this.#sweeping = undefined
      })
  }

  async #sweep(): Promise<void> {
    const { directory, lease } = this.#services
    for (const part of PARTS) {
      // A delivery that starts during the read may be missing from it.
      const earlier = [...this.#running].filter(([, running]) => running.part === part)
      const listings = await this.#withOrphans(part, await directory.read(part))
      for (const [id, running] of earlier) {
        if (listings[id]?.worker !== lease.worker && this.#running.get(id) === running) this.stop(id)
      }
      for (const [id, listing] of Object.entries(listings)) {
        if (listing.worker === lease.worker && !this.#running.has(id)) this.start(id, listing)
      }
    }
  }

  /** Takes over a part's webhooks that have no live worker. Those of a type that this worker lacks are left to others. */
  async #withOrphans(part: string, listings: Listings): Promise<Listings> {
    const { lease } = this.#services
    const canServe = ({ name }: Listing): boolean => this.#channels.get(name) !== undefined
    const workers = new Set(Object.values(listings).flatMap((listing) => (canServe(listing) ? [listing.worker] : [])))
    if (workers.size > 0) await lease.renew()
    const gone = new Set<string | undefined>()
    for (const worker of workers) {
      if (worker === undefined || (worker !== lease.worker && (await lease.check(worker)) === 'dead')) gone.add(worker)
    }
    if (gone.size === 0 || this.#isClosed) return listings
    return this.#assign(part, (listing) => canServe(listing) && gone.has(listing.worker), lease.worker)
  }

  #assign(part: string, chosen: (listing: Listing) => boolean, worker: string | undefined): Promise<Listings> {
    return this.#services.directory.update(part, (listings) => {
      for (const [id, listing] of Object.entries(listings)) if (chosen(listing)) listings[id] = { ...listing, worker }
    })
  }

  /** The store's and the hub's failures are `ProtocolError`s, and have been reported already. */
  #report(error: unknown): void {
    if (!(error instanceof ProtocolError)) this.#host.report(error)
  }
}

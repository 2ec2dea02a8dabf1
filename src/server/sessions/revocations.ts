// A caller is authenticated once for each request. This ends what lasts longer, when their credentials are revoked.
import type { Principal } from '../../protocol/principal.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { pause } from '../../runtime/timers.ts'
import type { Hub } from '../../state/hub.ts'
import { followOnDemand, inBackground } from './backends.ts'

const TOPIC = 'revocations'
/** Everybody is checked this often, which finds a revocation that was not announced. */
const SWEEP_MS = 60_000
const CHECKS_PER_TURN = 100

/** Something that lasts only while its caller's credentials do. */
export interface Revocable {
  readonly principal: Principal | undefined
  expire(): void
}

export class Revocations {
  readonly #hub: Hub
  readonly #follow: () => Awaitable<void>
  readonly #checks = new Set<(principal: Principal) => Awaitable<boolean>>()
  readonly #bySubject = new Map<string, Set<Revocable>>()
  #sweeper: ReturnType<typeof setTimeout> | undefined

  constructor(hub: Hub) {
    this.#hub = hub
    this.#follow = followOnDemand(hub, TOPIC, {
      event: ({ data }) => void this.#recheck([...(this.#bySubject.get(data as string) ?? [])]),
      gap: () => undefined,
    })
  }

  /** Takes a policy's way to tell whether one of its principals has been revoked. */
  consult(isRevoked: (principal: Principal) => Awaitable<boolean>): void {
    this.#checks.add(isRevoked)
  }

  async isRevoked(principal: Principal): Promise<boolean> {
    for (const check of this.#checks) if (await check(principal)) return true
    return false
  }

  /** Has every worker check at once what this subject holds open. */
  async announce(subject: string): Promise<void> {
    await this.#hub.publish(TOPIC, subject)
  }

  watch(held: Revocable): void {
    if (!held.principal || this.#checks.size === 0) return
    const { subject } = held.principal
    this.#bySubject.set(subject, (this.#bySubject.get(subject) ?? new Set()).add(held))
    inBackground(this.#follow)
    this.#sweepLater()
  }

  forget(held: Revocable): void {
    if (!held.principal) return
    const { subject } = held.principal
    const watched = this.#bySubject.get(subject)
    if (watched?.delete(held) && watched.size === 0) this.#bySubject.delete(subject)
  }

  #sweepLater(): void {
    if (this.#sweeper || this.#bySubject.size === 0) return
    this.#sweeper = setTimeout(async () => {
      await this.#recheck([...this.#bySubject.values()].flatMap((watched) => [...watched]))
      this.#sweeper = undefined
      this.#sweepLater()
    }, SWEEP_MS)
    this.#sweeper.unref?.()
  }

  /** A check that fails ends nothing, so that an outage does not have every client reconnect. The next sweep tries again. */
  async #recheck(watched: readonly Revocable[]): Promise<void> {
    for (const [place, held] of watched.entries()) {
      if (await this.isRevoked(held.principal as Principal).catch(() => false)) held.expire()
      if ((place + 1) % CHECKS_PER_TURN === 0) await pause(0)
    }
  }
}

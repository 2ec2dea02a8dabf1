import { type ProtocolError, unavailable } from '../../protocol/errors.ts'
import type { Principal } from '../../protocol/principal.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { FairLimit } from '../../runtime/fair-limit.ts'
import type { Hub } from '../../state/hub.ts'
import { normalizeUri } from '../../uri-template/normalize.ts'
import type { Viewer } from '../catalog/provider.ts'
import type { Report } from '../errors.ts'
import { followOnDemand } from '../sessions/backends.ts'
import type { Callers } from '../sessions/callers.ts'
import {
  CHANGES_TOPIC,
  interestIn,
  LIST_CHANGES,
  type Notice,
  RESOURCE_UPDATED,
  resourceNotice,
  watchedUri,
} from './notice.ts'

/** What all streams watch may take the room of this many messages. A stream that watches little is always taken. */
const WATCHED_MESSAGES = 16
const LITTLE_BYTES = 8192
const INTEREST_OVERHEAD_BYTES = 256
/** A listener is stopped once this many different notices wait for it. */
const LONGEST_BACKLOG = 10_000

/** A stream that takes notices. */
export interface Listener {
  readonly principal: Principal | undefined
  readonly tenant: string | undefined
  readonly connectionId: string | undefined
  /** Whose share of the limits it takes. */
  readonly holder: string
  readonly interests: readonly string[]
  /** A promise means that the client is behind, and resolves when it is not. */
  deliver(notice: Notice, cursor?: string): Awaitable<void>
  stop(): void
}

export interface ListenersOptions {
  readonly hub: Hub
  readonly callers: Callers
  readonly messageBytes: number
  readonly report: Report
  /** Whether the access rules of a notice's subject let this viewer hear it. */
  mayHear(notice: Notice, viewer: Viewer): boolean
}

export function watchesTooMuch(): ProtocolError {
  return unavailable(
    `Your share of the subscriptions on this worker, which may hold ${WATCHED_MESSAGES} times limits.messageBytes, is taken.`,
  )
}

/** Hands the notices on the hub to this worker's listeners. */
export class Listeners {
  /** Call before adding a listener. */
  readonly follow: () => Awaitable<void>
  readonly #options: ListenersOptions
  /** By the normal form of each interest: who has it, and how they spelt it. */
  readonly #byInterest = new Map<string, Map<Listener, string>>()
  /** What waits for each listener that is behind. A repeat of a notice takes the place of the earlier one. */
  readonly #backlogs = new Map<Listener, Map<unknown, [Notice, string | undefined]>>()
  readonly #watched: FairLimit

  constructor(options: ListenersOptions) {
    this.#options = options
    this.#watched = new FairLimit(options.messageBytes * WATCHED_MESSAGES)
    this.follow = followOnDemand(options.hub, CHANGES_TOPIC, {
      event: ({ data, cursor }) => {
        const notice = data as Notice
        for (const [listener, interest] of [...(this.#interestedIn(notice) ?? [])])
          this.#offer(listener, interest, notice, cursor)
      },
      gap: () => {
        const everybody = new Set([...this.#byInterest.values()].flatMap((listeners) => [...listeners.keys()]))
        for (const listener of everybody) this.resync(listener)
      },
    })
  }

  hasRoomFor(holder: string, interests: readonly string[]): boolean {
    return bytesOf(interests) <= LITTLE_BYTES || this.#watched.admits(holder)
  }

  add(listener: Listener): void {
    this.#watched.add(listener.holder, bytesOf(listener.interests))
    for (const interest of listener.interests) {
      const normal = normalized(interest)
      this.#byInterest.set(normal, (this.#byInterest.get(normal) ?? new Map()).set(listener, interest))
    }
  }

  remove(listener: Listener): void {
    this.#watched.remove(listener.holder, bytesOf(listener.interests))
    for (const normal of listener.interests.map(normalized)) {
      const listeners = this.#byInterest.get(normal)
      if (listeners?.delete(listener) && listeners.size === 0) this.#byInterest.delete(normal)
    }
  }

  /** Delivers a notice that a listener missed, and says whether it was among the listener's interests. */
  replay(listener: Listener, notice: Notice, cursor?: string): boolean {
    const interest = this.#interestedIn(notice)?.get(listener)
    if (interest !== undefined) this.#offer(listener, interest, notice, cursor)
    return interest !== undefined
  }

  /** Tells a listener that may have missed something that everything it watches has changed. */
  resync(listener: Listener): void {
    const notices = listener.interests.map((interest) => {
      const uri = watchedUri(interest)
      return uri === undefined ? LIST_CHANGES.includes(interest) && { method: interest } : resourceNotice(uri)
    })
    for (const notice of notices) if (notice) this.replay(listener, notice)
    // An extension's notification cannot be made up, so its listener learns of the gap by the end of the stream.
    if (notices.includes(false)) listener.stop()
  }

  #interestedIn({ method, key }: Notice): Map<Listener, string> | undefined {
    return this.#byInterest.get(normalized(interestIn(method, key)))
  }

  #offer(listener: Listener, interest: string, notice: Notice, cursor: string | undefined): void {
    const { callers, mayHear, report } = this.#options
    const { principal } = listener
    try {
      if (notice.namespace !== undefined && notice.namespace !== (listener.tenant ?? null)) return
      if (notice.caller !== undefined && notice.caller !== callers.keyOf(principal)) return
      if (notice.connectionId !== undefined && notice.connectionId !== (listener.connectionId ?? null)) return
      if (!mayHear(notice, { principal, report })) return
      const uri = watchedUri(interest)
      this.#deliver(listener, uri === undefined || uri === notice.key ? notice : resourceNotice(uri), cursor)
    } catch (error) {
      report(error, notice.method)
    }
  }

  #deliver(listener: Listener, notice: Notice, cursor: string | undefined): void {
    const backlog = this.#backlogs.get(listener)
    if (!backlog) {
      const behind = listener.deliver(notice, cursor)
      if (!behind) return
      this.#backlogs.set(listener, new Map())
      void behind.then(() => this.#catchUp(listener))
      return
    }
    const isRepeatable = notice.method === RESOURCE_UPDATED || LIST_CHANGES.includes(notice.method)
    const key = isRepeatable ? interestIn(notice.method, notice.key) : notice
    backlog.delete(key)
    backlog.set(key, [notice, cursor])
    if (backlog.size <= LONGEST_BACKLOG) return
    backlog.clear()
    listener.stop()
  }

  #catchUp(listener: Listener): void {
    const backlog = this.#backlogs.get(listener)
    this.#backlogs.delete(listener)
    for (const [notice, cursor] of backlog?.values() ?? []) {
      if (this.#interestedIn(notice)?.has(listener)) this.#deliver(listener, notice, cursor)
    }
  }
}

function normalized(interest: string): string {
  const uri = watchedUri(interest)
  return uri === undefined ? interest : interestIn(RESOURCE_UPDATED, normalizeUri(uri))
}

function bytesOf(interests: readonly string[]): number {
  return interests.reduce((bytes, { length }) => bytes + length + INTEREST_OVERHEAD_BYTES, 0)
}

import { encodeNotification } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { HubEvent } from '../../state/hub.ts'
import type { Core } from '../core.ts'
import {
  CHANGES_TOPIC,
  type Change,
  interestIn,
  LIST_CHANGES,
  type Listener,
  RESOURCE_UPDATED,
  watchesTooMuch,
} from '../notifications/changes.ts'
import { Lease } from '../notifications/lease.ts'
import type { Running, Work } from '../reply.ts'
import { inBackground } from '../shared-state.ts'
import type { Signalled, StreamSignal } from './relay.ts'
import { type LegacySession, unread } from './session.ts'

/** A legacy client has no filter: it hears of every list, and of the resources that it subscribed to. */
export function interestsOf(core: Core, { value: { handshake, subscriptions } }: LegacySession): string[] {
  if (!handshake || !core.notifies) return []
  const resources = subscriptions.map((uri) => interestIn(RESOURCE_UPDATED, uri))
  return [...LIST_CHANGES, ...resources, ...core.extensions.legacyInterests(handshake.capabilities)]
}

/** Where a session's stream writes. */
export interface StreamSink {
  /** `cursor` is the hub's, where the message is a change that can be resumed from. */
  write(text: string, cursor?: string): void
  end(): void
}

/** A session's one stream of messages that answer no request: its GET stream, or its share of a connection. */
export class SessionStream implements Listener, Signalled, Work {
  readonly principal: Principal | undefined
  readonly namespace: string | undefined
  interests: readonly string[] = []
  readonly #core: Core
  readonly #session: LegacySession
  readonly #sink: StreamSink
  readonly #running: Running
  /** A connection's stream has none: it cannot be opened again, so it is neither counted nor timed. */
  readonly #lease: Lease | undefined
  readonly #heartbeat: ReturnType<typeof setInterval> | undefined
  #version = -1
  #open = true
  /** Its name until its own `opened` has come back. Streams announced before that are older, and do not replace it. */
  #announcing: string | undefined
  /** Live changes, held while missed ones are read. */
  #held: [Change, string | undefined][] | undefined
  /** Cursors that were replayed, and that the hub's live reader may still be about to deliver. */
  #replayed: Set<string | undefined> | undefined

  constructor(
    core: Core,
    principal: Principal | undefined,
    session: LegacySession,
    running: Running,
    sink: StreamSink,
  ) {
    this.principal = principal
    this.namespace = core.namespaceOf(principal)
    this.#core = core
    this.#session = unread(session)
    this.#sink = sink
    this.#running = running
    // First, so that its place within `limits.streams` is free for this one.
    core.relay.streams.get(session.key)?.stop()
    const interests = interestsOf(core, session)
    if (session.storage) {
      if (!core.changes.hasRoomFor(interests)) throw watchesTooMuch()
      this.#lease = new Lease(core, principal, this)
      this.#heartbeat = setInterval(() => inBackground(() => this.#refresh()), session.storage.ttlMs / 3)
    }
    core.relay.streams.set(session.key, this)
    running.add(this)
    this.#watch(interests, session.version)
  }

  get endless(): boolean {
    return true
  }

  /** Takes over from the session's stream on any other worker, and sends what happened after `cursor`, if given. */
  async start(name: string, cursor?: string): Promise<void> {
    const { changes, hub, relay } = this.#core
    this.#announcing = name
    if (cursor !== undefined) this.#held = []
    await changes.follow()
    // A subscription may have been made at another worker since the session was read.
    await Promise.all([relay.send(this.#session, { type: 'opened', stream: name }), this.#refresh()])
    if (cursor === undefined) return
    const { events, gap } = await hub.read(CHANGES_TOPIC, cursor)
    const held = this.#held ?? []
    this.#held = undefined
    if (gap) changes.resync(this)
    else this.#replay(events as HubEvent<Change>[])
    for (const [change, at] of held) this.deliver(change, at)
  }

  deliver(change: Change, cursor?: string): void {
    if (this.#held) this.#held.push([change, cursor])
    else if (!this.#replayed?.delete(cursor)) this.#write(encodeNotification(change.method, change.params), cursor)
  }

  signal(signal: StreamSignal): void {
    if (signal.type === 'message') this.#write(signal.text)
    else if (signal.type === 'watch') this.#watch(signal.interests, signal.version)
    else if (this.#announcing === undefined) this.stop()
    else if (this.#announcing === signal.stream) this.#announcing = undefined
  }

  cancel(): void {
    this.stop()
  }

  stop(): void {
    if (!this.#open) return
    this.#open = false
    this.#lease?.release()
    clearInterval(this.#heartbeat)
    this.#core.changes.remove(this)
    this.#core.relay.streams.delete(this.#session.key)
    this.#running.delete(this)
    this.#sink.end()
  }

  #write(text: string, cursor?: string): void {
    if (this.#open) this.#sink.write(text, cursor)
  }

  #replay(events: readonly HubEvent<Change>[]): void {
    const interests = new Set(this.interests)
    const missed = events.filter(({ data }) => interests.has(interestIn(data.method, data.key)))
    for (const { data, cursor } of missed) this.#core.changes.offer(this, data, cursor)
    this.#replayed = new Set(missed.map(({ cursor }) => cursor))
  }

  /** An open stream is use of its session, and ends with it. */
  #refresh(): Awaitable<void> {
    const session = unread(this.#session)
    return andThen(session.reload(), (exists) =>
      exists ? this.#watch(interestsOf(this.#core, session), session.version) : this.stop(),
    )
  }

  #watch(interests: string[], version: number): void {
    if (version <= this.#version || !this.#open) return
    this.#version = version
    this.#core.changes.remove(this)
    const fits = !this.#session.storage || this.#core.changes.hasRoomFor(interests)
    this.interests = fits ? interests : []
    // A client whose stream ends opens another, and is then told why.
    if (fits) this.#core.changes.add(this)
    else this.stop()
  }
}

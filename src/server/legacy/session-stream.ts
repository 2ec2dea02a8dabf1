import { encodeNotification } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Hub, HubEvent } from '../../state/hub.ts'
import { type Listener, type Listeners, watchesTooMuch } from '../notifications/listeners.ts'
import { CHANGES_TOPIC, type Notice } from '../notifications/notice.ts'
import type { SlotHolder, StreamSlots } from '../notifications/stream-slots.ts'
import type { MessageOrigin } from '../request/client-context.ts'
import type { PendingWork, WorkTracker } from '../request/work.ts'
import { inBackground } from '../sessions/backends.ts'
import type { Callers } from '../sessions/callers.ts'
import type { Relay, Signalled, StreamSignal } from './relay.ts'
import { type LegacySession, withoutRecord } from './session-record.ts'

/** What all the streams of a server's sessions share. */
export interface SessionStreamServices {
  readonly relay: Relay
  readonly hub: Hub
  readonly listeners: Listeners
  readonly slots: StreamSlots
  readonly callers: Callers
  /** What a session is to hear. */
  interestsOf(session: LegacySession): string[]
}

/** Where a session's stream writes. */
export interface StreamSink {
  /** `cursor` is the hub's, where the message is a change that can be resumed from. */
  write(text: string, cursor?: string): Awaitable<void>
  end(): void
}

/** A session's one stream of messages that answer no request: its GET stream, or its share of a connection. */
export class SessionStream implements Listener, SlotHolder, Signalled, PendingWork {
  readonly principal: Principal | undefined
  readonly tenant: string | undefined
  readonly holder: string
  interests: readonly string[] = []
  readonly #services: SessionStreamServices
  readonly #session: LegacySession
  readonly #sink: StreamSink
  readonly #tracker: WorkTracker
  readonly #heartbeat: ReturnType<typeof setInterval> | undefined
  #version = -1
  #open = true
  #hasExpired = false
  #runningCalls = 0
  /** Its name until its own `opened` has come back. Streams announced before that are older, and do not replace it. */
  #announcing: string | undefined
  /** Live changes, held while missed ones are read. */
  #held: [Notice, string | undefined][] | undefined
  /** Cursors that were replayed, and that the hub's live reader may still be about to deliver. */
  #replayed: Set<string | undefined> | undefined

  constructor(
    services: SessionStreamServices,
    origin: MessageOrigin,
    session: LegacySession,
    tracker: WorkTracker,
    sink: StreamSink,
  ) {
    const { callers, relay, listeners, slots } = services
    this.principal = origin.principal
    this.tenant = callers.tenantOf(origin.principal)
    this.holder = callers.holderOf(origin, session.id)
    this.#services = services
    this.#session = withoutRecord(session)
    this.#sink = sink
    this.#tracker = tracker
    // The older stream goes first, so that its place within `limits.streams` is free for this one.
    relay.streams.get(session.key)?.stop()
    const interests = services.interestsOf(session)
    // A connection's stream cannot be opened again, so it is neither counted nor timed.
    if (session.storage) {
      if (!listeners.hasRoomFor(this.holder, interests)) throw watchesTooMuch()
      slots.take(this)
      this.#heartbeat = setInterval(() => inBackground(() => this.#refresh()), session.storage.ttlMs / 3)
    }
    relay.streams.set(session.key, this)
    tracker.add(this)
    this.#watch(interests, session.version)
  }

  get connectionId(): string {
    return this.#session.id
  }

  get endless(): boolean {
    return true
  }

  /** Takes over from the session's stream on any other worker, and sends what happened after `cursor`, if given. */
  async start(name: string, cursor?: string): Promise<void> {
    const { listeners, hub, relay } = this.#services
    this.#announcing = name
    if (cursor !== undefined) this.#held = []
    await listeners.follow()
    // A subscription may have been made at another worker since the session was read.
    await Promise.all([relay.send(this.#session, { type: 'opened', stream: name }), this.#refresh()])
    if (cursor === undefined) return
    const { events, gap } = await hub.read(CHANGES_TOPIC, cursor)
    const held = this.#held ?? []
    this.#held = undefined
    if (gap) listeners.resync(this)
    else this.#replay(events as HubEvent<Notice>[])
    for (const [notice, at] of held) this.deliver(notice, at)
  }

  deliver(notice: Notice, cursor?: string): Awaitable<void> {
    if (this.#held) this.#held.push([notice, cursor])
    else if (!this.#hasExpired && !this.#replayed?.delete(cursor))
      return this.#write(encodeNotification(notice.method, notice.params), cursor)
  }

  signal(signal: StreamSignal): Awaitable<void> {
    if (signal.type === 'message') return this.#write(signal.text)
    if (signal.type === 'calls') {
      this.#runningCalls += signal.change
      if (this.#hasExpired) this.expire()
    } else if (signal.type === 'watch') this.#watch(signal.interests, signal.version)
    else if (this.#announcing === undefined) this.stop()
    else if (this.#announcing === signal.stream) this.#announcing = undefined
  }

  /** A call that has started still delivers its result, though nothing else is sent from now on. */
  expire(): void {
    this.#hasExpired = true
    if (this.#runningCalls <= 0) this.stop()
  }

  cancel(): void {
    this.stop()
  }

  stop(): void {
    if (!this.#open) return
    this.#open = false
    this.#services.slots.release(this)
    clearInterval(this.#heartbeat)
    this.#services.listeners.remove(this)
    this.#services.relay.streams.delete(this.#session.key)
    this.#tracker.delete(this)
    this.#sink.end()
  }

  #write(text: string, cursor?: string): Awaitable<void> {
    if (this.#open) return this.#sink.write(text, cursor)
  }

  #replay(events: readonly HubEvent<Notice>[]): void {
    const missed = events.filter(({ data, cursor }) => this.#services.listeners.replay(this, data, cursor))
    this.#replayed = new Set(missed.map(({ cursor }) => cursor))
  }

  /** An open stream is use of its session, and ends with it. */
  #refresh(): Awaitable<void> {
    const session = withoutRecord(this.#session)
    return andThen(session.reload(), (exists) =>
      exists ? this.#watch(this.#services.interestsOf(session), session.version) : this.stop(),
    )
  }

  #watch(interests: string[], version: number): void {
    if (version <= this.#version || !this.#open) return
    this.#version = version
    this.#services.listeners.remove(this)
    const fits = !this.#session.storage || this.#services.listeners.hasRoomFor(this.holder, interests)
    this.interests = fits ? interests : []
    // A client whose stream ends opens another, and is then told why.
    if (fits) this.#services.listeners.add(this)
    else this.stop()
  }
}

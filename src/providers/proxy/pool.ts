import { type Audience, ErrorCode, type Exchange, ProtocolError, type Transport } from '../../index.ts'
import type { Settings } from './options.ts'
import { askableOf, MODERN } from './upstream/capabilities.ts'
import type { ConnectionState } from './upstream/health.ts'
import type { Digests } from './upstream/lists.ts'
import { Upstream, type UpstreamServices } from './upstream/upstream.ts'

const IDLE_MS = 600_000
const LONGEST_TIMER_MS = 2 ** 31 - 1
/** How many callers' last lists are remembered after their connections have ended. */
const REMEMBERED = 10_000
const EVERYBODY = 'everybody'

/** A connection, and what will end it. */
interface Member {
  readonly key: string
  readonly upstream: Upstream
  /** The name of the modern host that opened it. */
  readonly host: string | undefined
  /** The transports by which it has been used, each with the function that stops waiting for it to close. */
  readonly transports: Map<Transport, () => void>
  stopWatchingSession?: () => void
  timer?: ReturnType<typeof setTimeout>
}

/** One worker's connections to an upstream: one for each caller, started on demand, capped, and ended when idle. */
export class Pool {
  readonly #settings: Settings
  readonly #services: UpstreamServices
  /** A legacy upstream learns once what its client can be asked, so a caller has one for each kind of host that they use. */
  readonly #byCaller = new Map<string, Member[]>()
  readonly #members = new Set<Member>()
  readonly #closing = new Set<Promise<void>>()
  readonly #lastLists = new Map<string, Digests>()
  #hasReportedAnonymous = false
  #isClosed = false

  constructor(settings: Settings, services: UpstreamServices) {
    this.#settings = settings
    this.#services = services
  }

  /** The connection of a request's caller. */
  for(ex: Exchange): Upstream {
    const key = this.#keyOf(ex)
    if (key === undefined) throw this.#refuseAnonymous()
    const member = this.#find(key, ex) ?? this.#open(key, ex)
    if (!member.transports.has(ex.transport)) this.#endWith(ex.transport, member)
    member.upstream.usage.touch()
    return member.upstream
  }

  /** The state of a caller's connection, without starting one. */
  stateFor(ex: Exchange): ConnectionState {
    const key = this.#keyOf(ex)
    if (key === undefined) return { state: 'failed', problem: this.#refuseAnonymous().message }
    return this.#find(key, ex)?.upstream.state ?? { state: 'idle' }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    for (const member of this.#members) void this.#end(member)
    await Promise.all(this.#closing)
  }

  #keyOf(ex: Exchange): string | undefined {
    if (this.#settings.share) return EVERYBODY
    return ex.caller || ex.connectionId || (ex.transport.isLocal ? 'local' : undefined)
  }

  #find(key: string, ex: Exchange): Member | undefined {
    const members = this.#byCaller.get(key)
    if (key === EVERYBODY || members?.[0]?.upstream.isModern) return members?.[0]
    const askable = askableOf(ex.clientCapabilities)
    const exact = members?.find(({ upstream }) => upstream.askable === askable)
    // A modern host may declare less in one request than in another, and must still find its state.
    return exact ?? members?.find(({ upstream, host }) => host && host === hostOf(ex) && !(askable & ~upstream.askable))
  }

  #open(key: string, ex: Exchange): Member {
    if (this.#isClosed)
      throw new ProtocolError(ErrorCode.InternalError, 'The server is shutting down.', { status: 503 })
    const isByConnection = key === ex.connectionId
    const vacated = this.#members.size >= this.#settings.maxConnections ? this.#makeRoom() : undefined
    const upstream = new Upstream(this.#settings, this.#services, {
      audience: this.#audienceOf(ex),
      capabilities: key === EVERYBODY ? undefined : ex.clientCapabilities,
      isLocal: key !== EVERYBODY && ex.transport.isLocal,
      lastLists: this.#lastLists.get(key),
      after: vacated,
    })
    const member: Member = { key, upstream, host: hostOf(ex), transports: new Map() }
    this.#members.add(member)
    this.#byCaller.set(key, [...(this.#byCaller.get(key) ?? []), member])
    this.#lastLists.delete(key)
    if (isByConnection && ex.transport.isHttp) member.stopWatchingSession = ex.onSessionEnd(() => this.#end(member))
    const lastsWithCaller = isByConnection && !ex.transport.isHttp
    this.#endWhenIdle(member, this.#settings.idleMs ?? (lastsWithCaller ? Number.POSITIVE_INFINITY : IDLE_MS))
    return member
  }

  #audienceOf({ caller, connectionId }: Exchange): Audience {
    if (this.#settings.share) return {}
    return caller ? { caller } : { caller, connectionId: connectionId ?? null }
  }

  /** Ends the connection that has gone unused for longest, or else one whose calls only wait for their answers. */
  #makeRoom(): Promise<void> {
    const [spare] = [...this.#members]
      .filter(({ upstream }) => !upstream.usage.isBusy)
      .sort((one, other) => one.upstream.usage.compare(other.upstream.usage))
    if (spare) return this.#suspend(spare)
    const { name, maxConnections } = this.#settings
    const message = `All connections to "${name}" are in use (maxConnections is ${maxConnections}). This request was not started.`
    throw new ProtocolError(ErrorCode.RateLimited, message, { status: 429 })
  }

  #endWith(transport: Transport, member: Member): void {
    const leave = (): unknown =>
      member.transports.delete(transport) && member.transports.size === 0 && this.#end(member)
    member.transports.set(transport, transport.onClose(leave))
  }

  #endWhenIdle(member: Member, idleMs: number): void {
    const leftMs = idleMs - member.upstream.usage.idleForMs
    if (leftMs <= 0) return void this.#suspend(member)
    member.timer = setTimeout(() => this.#endWhenIdle(member, idleMs), Math.min(leftMs, LONGEST_TIMER_MS))
    member.timer.unref?.()
  }

  /** Ends the connection of a caller who may be back, and is then told of any list that has changed meanwhile. */
  #suspend(member: Member): Promise<void> {
    this.#lastLists.set(member.key, member.upstream.lists.digests)
    const [oldest] = this.#lastLists.keys()
    if (this.#lastLists.size > REMEMBERED) this.#lastLists.delete(oldest as string)
    return this.#end(member)
  }

  #end(member: Member): Promise<void> {
    const closed = member.upstream.close()
    if (!this.#members.delete(member)) return closed
    const others = this.#byCaller.get(member.key)?.filter((other) => other !== member) ?? []
    if (others.length > 0) this.#byCaller.set(member.key, others)
    else this.#byCaller.delete(member.key)
    clearTimeout(member.timer)
    member.stopWatchingSession?.()
    this.#closing.add(closed)
    // A transport that closes meanwhile still waits for the process to be gone.
    return closed.then(() => {
      this.#closing.delete(closed)
      for (const stop of member.transports.values()) stop()
    })
  }

  #refuseAnonymous(): ProtocolError {
    const { name } = this.#settings
    const message = `Anonymous callers cannot be told apart here, so "${name}" cannot give each a connection. Serve it with auth, or with share: true if all may use one.`
    if (!this.#hasReportedAnonymous) this.#services.report(new Error(message))
    this.#hasReportedAnonymous = true
    return new ProtocolError(ErrorCode.InvalidRequest, message)
  }
}

function hostOf({ revision, clientInfo }: Exchange): string | undefined {
  return revision === MODERN ? String(clientInfo?.name) : undefined
}

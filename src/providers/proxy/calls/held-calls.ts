// A held call stays on the worker that started it. An answer that comes to another worker reaches it over the hub, on
// a topic that is named after the call, and the next turn goes back the same way.
import { ErrorCode, type ExtensionHost, type Fields, type LogMessage, type Progress } from '../../../index.ts'
import type { Usage } from '../upstream/usage.ts'
import { type Answers, HeldCall } from './held-call.ts'
import type { Listener, Party, Turn } from './party.ts'

type Message =
  /** To the worker that holds the call. */
  | { type: 'answers'; answers: Answers }
  | { type: 'cancel' }
  /** To the worker that has the caller's request. */
  | { type: 'alive' }
  | { type: 'progress'; progress: Progress }
  | { type: 'log'; message: LogMessage }
  | { type: 'turn'; turn: Turn }

interface Entry {
  readonly call: HeldCall
  /** Its connection, by which callers are told apart when there are too many calls. */
  readonly usage: Usage
  expiry?: ReturnType<typeof setTimeout>
  stopFollowing?: () => void
}

const MOST_PER_CONNECTION = 1000
const HEARTBEAT_MS = 1500
/** How long the holder may stay silent before it is taken to be gone. */
const SILENCE_MS = 6000
const LOST: Turn = {
  error: {
    code: ErrorCode.InternalError,
    message: 'The call that asked this is gone: it expired, or its worker has stopped. It may be partly done.',
  },
}

/** The calls that wait on this worker for a modern caller's answers. */
export class HeldCalls {
  readonly #host: ExtensionHost
  readonly #entries = new Map<string, Entry>()

  constructor(host: ExtensionHost) {
    this.#host = host
  }

  /** Runs `work` for a caller, and gives its first turn. Only a call that asks something is kept. */
  start(usage: Usage, listener: Listener, work: (standIn: Party) => Promise<Fields>): Promise<Turn> {
    const call = new HeldCall(usage)
    return call.start(listener, work).then((turn) => (call.isWaiting ? this.#keep({ call, usage }, turn) : turn))
  }

  /** Gives the turn that follows these answers, wherever the call is held. */
  resume(id: string, answers: Answers, listener: Listener): Promise<Turn> {
    const entry = this.#entries.get(id)
    return entry ? this.#resumeHere(id, entry, answers, listener) : this.#resumeElsewhere(id, answers, listener)
  }

  close(): void {
    for (const id of this.#entries.keys()) this.#cancel(id)
  }

  async #keep(entry: Entry, turn: Turn): Promise<Turn> {
    const id = crypto.randomUUID()
    this.#makeRoom(entry.usage)
    this.#entries.set(id, entry)
    try {
      entry.stopFollowing = await this.#follow(id, (message) => this.#serve(id, entry, message))
    } catch (error) {
      this.#cancel(id)
      throw error
    }
    if (!this.#entries.has(id)) entry.stopFollowing()
    return this.#awaitAnswers(id, entry, turn)
  }

  /** A question that is never answered holds its whole call, so a caller's oldest gives way to their newest. */
  #makeRoom(usage: Usage): void {
    const isOverShare = usage.waiting > MOST_PER_CONNECTION
    if (!isOverShare && this.#entries.size < this.#host.limits.questions) return
    const waiting = [...this.#entries].filter(([, { call }]) => call.isWaiting)
    const [oldest] = waiting.find(([, entry]) => entry.usage === usage) ?? waiting[0] ?? []
    if (oldest) this.#cancel(oldest)
  }

  #awaitAnswers(id: string, entry: Entry, turn: Turn): Turn {
    entry.expiry = setTimeout(() => this.#cancel(id), this.#host.limits.idleMs)
    entry.expiry.unref?.()
    return { ...turn, heldAs: id } as Turn
  }

  async #resumeHere(id: string, entry: Entry, answers: Answers, listener: Listener): Promise<Turn> {
    clearTimeout(entry.expiry)
    try {
      const turn = await entry.call.resume(answers, listener)
      return entry.call.isWaiting ? this.#awaitAnswers(id, entry, turn) : turn
    } finally {
      if (!entry.call.isWaiting) this.#forget(id)
    }
  }

  /** Takes what another worker says of a call that is held here. */
  #serve(id: string, entry: Entry, message: Message): void {
    if (message.type === 'cancel') this.#cancel(id)
    if (message.type !== 'answers' || !entry.call.isWaiting) return
    const send = (reply: Message): void => this.#send(id, reply)
    const heartbeat = setInterval(send, HEARTBEAT_MS, { type: 'alive' })
    const remote: Listener = {
      // The other worker cancels with a message.
      onAbort: () => undefined,
      progress: (progress) => send({ type: 'progress', progress }),
      log: (message) => send({ type: 'log', message }),
    }
    void this.#resumeHere(id, entry, message.answers, remote)
      .catch((error) => {
        if (!entry.call.signal.aborted) this.#host.report(error)
        return LOST
      })
      .then((turn) => send({ type: 'turn', turn }))
      .finally(() => clearInterval(heartbeat))
  }

  async #resumeElsewhere(id: string, answers: Answers, listener: Listener): Promise<Turn> {
    let isWaiting = true
    let settle!: (turn: Turn) => void
    const settled = new Promise<Turn>((resolve) => {
      settle = resolve
    })
    let silence: ReturnType<typeof setTimeout> | undefined
    const giveUp = (): void => {
      if (!isWaiting) return
      isWaiting = false
      this.#send(id, { type: 'cancel' })
      settle(LOST)
    }
    const expectNews = (): void => {
      clearTimeout(silence)
      silence = setTimeout(giveUp, SILENCE_MS)
    }
    const stopFollowing = await this.#follow(id, (message) => {
      expectNews()
      if (message.type === 'turn') settle(message.turn)
      else if (message.type === 'progress') listener.progress(message.progress)
      else if (message.type === 'log') listener.log(message.message)
    })
    try {
      listener.onAbort(giveUp)
      expectNews()
      if (isWaiting) await this.#host.hub.publish(topicOf(id), { type: 'answers', answers })
      return await settled
    } finally {
      stopFollowing()
      clearTimeout(silence)
      isWaiting = false
    }
  }

  /** A message that is lost shows as silence, so a gap needs no handling of its own. */
  async #follow(id: string, take: (message: Message) => void): Promise<() => void> {
    const event = ({ data }: { data: unknown }): void => {
      try {
        take(data as Message)
      } catch (error) {
        this.#host.report(error)
      }
    }
    return this.#host.hub.subscribe(topicOf(id), { event, gap: () => undefined })
  }

  #send(id: string, message: Message): void {
    // The hub has reported its own failure.
    ;(async () => this.#host.hub.publish(topicOf(id), message))().catch(() => undefined)
  }

  #cancel(id: string): void {
    this.#entries.get(id)?.call.cancel()
    this.#forget(id)
  }

  #forget(id: string): void {
    const entry = this.#entries.get(id)
    this.#entries.delete(id)
    clearTimeout(entry?.expiry)
    entry?.stopFollowing?.()
  }
}

function topicOf(id: string): string {
  return `proxy:${id}`
}

import { ErrorCode, type Exchange, type ExtensionHost, type Fields, ProtocolError, type Stored } from '../../index.ts'
import { BEATS_PER_LEASE, Lease } from '../lease.ts'
import type { Settings } from './options.ts'
import { Places } from './places.ts'
import { type Address, type Change, failed, Records, type TaskRecord } from './records.ts'
import { Run } from './run.ts'
import { hasEnded, type Task } from './task.ts'

/** No other text goes into a key. */
const ISSUED_ID = /^[0-9a-f-]{36}$/
/** A heartbeat lets other requests be served after so many tasks. */
const RUNS_PER_TURN = 500
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** One process's share of the tasks: it runs those that it started, and serves requests about any. */
export class Worker {
  readonly #host: ExtensionHost
  readonly #settings: Settings
  readonly #records: Records
  readonly #lease: Lease
  readonly #places: Places
  readonly #runs = new Map<string, Run>()
  /** Other workers' tasks that each heartbeat checks on: those with listeners, who may never poll, and those in doubt. */
  readonly #watched = new Map<string, Address>()
  /** When a request last concerned a task that is running on another worker. */
  #askedAt = Number.NEGATIVE_INFINITY
  #subscribed: Promise<unknown> | undefined
  #heartbeat: ReturnType<typeof setInterval> | undefined

  constructor(host: ExtensionHost, settings: Settings) {
    this.#host = host
    this.#settings = settings
    this.#records = new Records(host, settings)
    this.#lease = new Lease(host.sessionStore, 'task-worker', settings.leaseMs)
    this.#places = new Places(settings)
  }

  /** Stores a new task, and answers the request with it. Gives its id. */
  async start(ex: Exchange, scopes: readonly string[] | undefined, ttlMs = this.#settings.ttlMs): Promise<string> {
    const address = { taskId: crypto.randomUUID(), caller: ex.caller }
    const { taskId } = address
    // The place is the handler's: one that ignores its cancellation goes on counting.
    ex.defer(this.#places.take(ex.rateKey))
    await Promise.all([this.#subscribe(), this.#lease.hold()])
    const now = Date.now()
    const times = { createdAt: now, updatedAt: now, since: now }
    const record: TaskRecord = { state: { status: 'working' }, worker: this.#lease.worker, scopes, ttlMs, ...times }
    await this.#records.create(address, record, ex.rateKey)
    const run = new Run(address, record, this.#records)
    this.#runs.set(taskId, run)
    void run.ended.then(() => this.#runs.delete(taskId))
    this.#keepBeating()
    try {
      await ex.detach({ ...this.#records.show(address, record, now), resultType: 'task' }, run)
      ex.signal.throwIfAborted()
    } catch (error) {
      void run.fail('The request ended before its task could start.')
      throw error
    }
    return taskId
  }

  async get(taskId: string, ex: Exchange): Promise<Task> {
    const address = { taskId, caller: ex.caller }
    return this.#records.show(address, (await this.#open(address, ex)).value)
  }

  /** Answers to anything but an open question are ignored. */
  answer(taskId: string, responses: Fields, ex: Exchange): Promise<void> {
    return this.#tell({ taskId, caller: ex.caller }, ex, ({ state, answers }) => {
      if (state.status !== 'input_required') return undefined
      const asked = Object.entries(state.inputRequests)
      const open = asked.filter(([key]) => !Object.hasOwn(responses, key))
      if (open.length === asked.length) return undefined
      const given = asked.flatMap(([key]) => (Object.hasOwn(responses, key) ? [[key, responses[key]]] : []))
      return {
        state: open.length > 0 ? { ...state, inputRequests: Object.fromEntries(open) } : { status: 'working' },
        answers: { ...answers, ...Object.fromEntries(given) },
      }
    })
  }

  cancel(taskId: string, ex: Exchange): Promise<void> {
    return this.#tell({ taskId, caller: ex.caller }, ex, () => ({ state: { status: 'cancelled' } }))
  }

  /** Has the caller's tasks among these announce their changes from now on, and gives their ids. */
  async watch(taskIds: string[], ex: Exchange): Promise<string[]> {
    const mark = async (address: Address): Promise<Address[]> => {
      const stored = await this.#find(address)
      if (!stored) return []
      this.#host.requireScopes(stored.value.scopes, ex)
      await this.#records.update(address, stored, ({ isWatched }) => (isWatched ? undefined : { isWatched: true }))
      return [address]
    }
    const granted = (await Promise.all(taskIds.map((taskId) => mark({ taskId, caller: ex.caller })))).flat()
    // The stream opens as the request ends. A task that had ended or asked by then would otherwise stay silent.
    ex.defer(() => void setTimeout(() => this.#catchUp(granted).catch(() => {})))
    return granted.map(({ taskId }) => taskId)
  }

  async #catchUp(addresses: Address[]): Promise<void> {
    for (const address of addresses) if (!this.#runs.has(address.taskId)) this.#watched.set(address.taskId, address)
    this.#keepBeating()
    for (const address of addresses) {
      const stored = await this.#records.get(address)
      if (stored && stored.value.state.status !== 'working') this.#records.announce(address, stored.value)
    }
  }

  async #open(address: Address, ex: Exchange): Promise<Stored<TaskRecord>> {
    const stored = await this.#find(address)
    if (!stored) throw new ProtocolError(ErrorCode.InvalidParams, 'The task is unknown or has expired.')
    this.#host.requireScopes(stored.value.scopes, ex)
    return stored
  }

  /** Whoever first finds that a task's worker is dead ends the task, for good. */
  async #find(address: Address): Promise<Stored<TaskRecord> | undefined> {
    const stored = ISSUED_ID.test(address.taskId) ? await this.#records.get(address) : undefined
    if (!stored || hasEnded(stored.value.state)) return stored
    const { worker } = stored.value
    if (worker === this.#lease.worker) return stored
    // Only a worker that keeps renewing its own lease can tell a death from an outage.
    this.#askedAt = performance.now()
    this.#keepBeating()
    const verdict = await this.#lease.check(worker)
    if (verdict === 'missing') this.#watched.set(address.taskId, address)
    if (verdict !== 'dead') return stored
    const state = failed(
      'The worker that ran the task stopped responding. It may be partly done, and was not run again.',
    )
    return this.#records.update(address, stored, () => ({ state }))
  }

  /** Changes a task, and wakes its worker. If the hub is down, that worker finds the change at its next heartbeat. */
  async #tell(address: Address, ex: Exchange, change: Change): Promise<void> {
    const stored = await this.#open(address, ex)
    if ((await this.#records.update(address, stored, change)) === stored) return
    const run = this.#runs.get(address.taskId)
    if (run) return run.refresh()
    try {
      await this.#host.hub.publish(topicOf(stored.value.worker), address.taskId)
    } catch {}
  }

  #subscribe(): Promise<unknown> {
    const listener = {
      event: ({ data }: { data: unknown }) => void this.#runs.get(data as string)?.refresh(),
      gap: () => this.#beat(),
    }
    this.#subscribed ??= (async () => this.#host.hub.subscribe(topicOf(this.#lease.worker), listener))().catch(
      (error) => {
        this.#subscribed = undefined
        throw error
      },
    )
    return this.#subscribed
  }

  #keepBeating(): void {
    if (this.#heartbeat) return
    const ms = Math.min(this.#settings.leaseMs / BEATS_PER_LEASE, LONGEST_TIMER_MS)
    this.#heartbeat = setInterval(() => this.#beat(), ms)
    this.#heartbeat.unref?.()
    this.#lease.hold().catch(() => {})
  }

  /** The store reports its own failures, and the next beat tries again. */
  #beat(): void {
    const { leaseMs, pollIntervalMs } = this.#settings
    const isPolled = performance.now() - this.#askedAt < leaseMs + pollIntervalMs
    if (this.#runs.size === 0 && this.#watched.size === 0 && !isPolled) {
      clearInterval(this.#heartbeat)
      this.#heartbeat = undefined
      return
    }
    this.#lease.renew().catch(() => {})
    void this.#refreshRuns()
    for (const address of this.#watched.values()) {
      this.#find(address).then(
        (stored) => (stored && !hasEnded(stored.value.state)) || this.#watched.delete(address.taskId),
        () => {},
      )
    }
  }

  async #refreshRuns(): Promise<void> {
    for (const [place, run] of [...this.#runs.values()].entries()) {
      run.expireQuestions(this.#host.limits.idleMs)
      void run.refresh()
      if ((place + 1) % RUNS_PER_TURN === 0) await new Promise((resume) => setTimeout(resume))
    }
  }
}

function topicOf(worker: string): string {
  return `tasks:${worker}`
}

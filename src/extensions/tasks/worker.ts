import { ErrorCode, type Exchange, type ExtensionHost, type Fields, ProtocolError, type Stored } from '../../index.ts'
import { BEATS_PER_LEASE, Lease } from './lease.ts'
import type { Settings } from './options.ts'
import { type Address, type Change, failed, Records, type TaskRecord } from './records.ts'
import { Run } from './run.ts'
import { hasEnded, type Task } from './task.ts'

/** No other text goes into a key. */
const ISSUED_ID = /^[0-9a-f-]{36}$/
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** One process's share of the tasks: it runs those that it started, and serves requests about any. */
export class Worker {
  readonly #host: ExtensionHost
  readonly #settings: Settings
  readonly #records: Records
  readonly #lease: Lease
  readonly #runs = new Map<string, Run>()
  readonly #runsPerCaller = new Map<string, number>()
  /** Other workers' tasks that have had listeners here, who may never poll and must still hear of a death. */
  readonly #watched = new Map<string, Address>()
  #subscribed: Promise<unknown> | undefined
  #heartbeat: ReturnType<typeof setInterval> | undefined

  constructor(host: ExtensionHost, settings: Settings) {
    this.#host = host
    this.#settings = settings
    this.#records = new Records(host, settings)
    this.#lease = new Lease(host.sessionStore, settings.leaseMs)
  }

  /** Stores a new task, and answers the request with it. Gives its id. */
  async start(ex: Exchange, scopes: readonly string[] | undefined, ttlMs = this.#settings.ttlMs): Promise<string> {
    const address = { taskId: crypto.randomUUID(), caller: ex.caller }
    const { taskId } = address
    // The place is the handler's: one that ignores its cancellation goes on counting.
    ex.defer(this.#takePlace(ex.rateKey))
    await Promise.all([this.#subscribe(), this.#lease.hold()])
    const now = Date.now()
    const times = { createdAt: now, updatedAt: now, since: now }
    const record: TaskRecord = { state: { status: 'working' }, worker: this.#lease.worker, scopes, ttlMs, ...times }
    await this.#records.create(address, record)
    const run = new Run(address, record, this.#records, () => this.#runs.delete(taskId))
    this.#runs.set(taskId, run)
    this.#keepBeating()
    // A full store evicts records that were never used first, and polling does not count as use.
    void run.refresh()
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

  /** Whoever first finds a task whose worker's lease has run out ends it, for good. */
  async #find(address: Address): Promise<Stored<TaskRecord> | undefined> {
    const stored = ISSUED_ID.test(address.taskId) ? await this.#records.get(address) : undefined
    if (!stored || hasEnded(stored.value.state)) return stored
    const { worker } = stored.value
    if (worker === this.#lease.worker || (await this.#lease.isHeldBy(worker))) return stored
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

  /** Gives the function that frees the place. */
  #takePlace(rateKey: string): () => void {
    const counts = this.#runsPerCaller
    const { perCaller } = this.#settings
    const count = counts.get(rateKey) ?? 0
    if (count >= perCaller) {
      const message = `You have ${perCaller} unfinished tasks, which is the perCaller limit. Wait for one, or cancel it.`
      throw new ProtocolError(ErrorCode.RateLimited, message, { status: 429 })
    }
    counts.set(rateKey, count + 1)
    return () => {
      const left = (counts.get(rateKey) as number) - 1
      if (left > 0) counts.set(rateKey, left)
      else counts.delete(rateKey)
    }
  }

  #keepBeating(): void {
    const ms = Math.min(this.#settings.leaseMs / BEATS_PER_LEASE, LONGEST_TIMER_MS)
    this.#heartbeat ??= setInterval(() => this.#beat(), ms)
    this.#heartbeat.unref?.()
  }

  /** The store reports its own failures, and the next beat tries again. */
  #beat(): void {
    if (this.#runs.size > 0) this.#lease.renew().catch(() => {})
    else if (this.#watched.size === 0) {
      clearInterval(this.#heartbeat)
      this.#heartbeat = undefined
    }
    for (const run of this.#runs.values()) {
      run.expireQuestions(this.#host.limits.idleMs)
      void run.refresh()
    }
    for (const address of this.#watched.values()) {
      this.#find(address).then(
        (stored) => (stored && !hasEnded(stored.value.state)) || this.#watched.delete(address.taskId),
        () => {},
      )
    }
  }
}

function topicOf(worker: string): string {
  return `tasks:${worker}`
}

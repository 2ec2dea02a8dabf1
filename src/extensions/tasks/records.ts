// Tasks in the session store. Every change is a compare-and-set, and none is made to a task that has ended.
import { ErrorCode, type ExtensionHost, type Fields, type Progress, ProtocolError, type Stored } from '../../index.ts'
import type { Settings } from './options.ts'
import { hasEnded, PROGRESS, type Task, type TaskState } from './task.ts'

export const NOTIFICATION = 'notifications/tasks'
const SHORTEST_POLL_MS = 20
/** A result is kept only for `ttlMs`, and a poll must still find it after a slow request or a retry. */
const POLLS_PER_TTL = 4
const WRITE_ATTEMPTS = 50

/** Names a task. The caller is part of its key, so somebody else's task is simply not there. */
export interface Address {
  readonly taskId: string
  readonly caller: string
}

export interface TaskRecord {
  readonly state: TaskState
  /** The one process that runs it. No other ever does. */
  readonly worker: string
  /** The tool's scopes, which its task needs too. */
  readonly scopes?: readonly string[]
  readonly ttlMs: number
  readonly createdAt: number
  readonly updatedAt: number
  /** When its status last changed. */
  readonly since: number
  readonly progress?: Progress
  /** Answers on their way to the handler. */
  readonly answers?: Fields
  /** Somebody has listened for it. Until then its changes stay out of the hub. */
  readonly isWatched?: boolean
}

export type Change = (record: TaskRecord) => Partial<TaskRecord> | undefined

export function failed(message: string): TaskState {
  return { status: 'failed', error: { code: ErrorCode.InternalError, message } }
}

export function keyOf({ taskId, caller }: Address): string {
  return `task:${taskId}:${caller}`
}

export class Records {
  readonly #host: ExtensionHost
  readonly #settings: Settings

  constructor(host: ExtensionHost, settings: Settings) {
    this.#host = host
    this.#settings = settings
  }

  /** The task counts against its owner's share of the store. */
  async create(address: Address, record: TaskRecord, owner: string): Promise<void> {
    await this.#host.sessionStore.create(keyOf(address), record, this.#lifeOf(record), { owner, standing: 'live' })
  }

  async get(address: Address): Promise<Stored<TaskRecord> | undefined> {
    return (await this.#host.sessionStore.get(keyOf(address))) as Stored<TaskRecord> | undefined
  }

  /** Reads a running task, and keeps it from expiring. */
  async touch(address: Address, record: TaskRecord): Promise<Stored<TaskRecord> | undefined> {
    return (await this.#host.sessionStore.touch(keyOf(address), this.#lifeOf(record))) as Stored<TaskRecord> | undefined
  }

  /** Applies `change` to the task, starting from `known`, and gives the task as it then stands. */
  async update(address: Address, known: Stored<TaskRecord>, change: Change): Promise<Stored<TaskRecord> | undefined> {
    let stored: Stored<TaskRecord> | undefined = known
    for (let attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
      const changes = stored && !hasEnded(stored.value.state) && change(stored.value)
      if (!stored || !changes) return stored
      const value = applied(stored.value, changes)
      if (await this.#host.sessionStore.compareAndSet(keyOf(address), stored.version, value, this.#lifeOf(value))) {
        if (value.isWatched && (changes.state || changes.progress)) this.announce(address, value)
        return { value, version: stored.version + 1 }
      }
      stored = await this.get(address)
    }
    throw new ProtocolError(ErrorCode.InternalError, 'Too many requests are changing this task at once.', {
      status: 503,
    })
  }

  /** The hub reports its own failure, and the notification is sent again when it is back. */
  announce(address: Address, record: TaskRecord): void {
    this.#host.notify.send(NOTIFICATION, { ...this.show(address, record) }, { caller: address.caller }).catch(() => {})
  }

  /** The task as its owner is shown it. */
  show(
    { taskId }: Address,
    { state, progress, ttlMs, createdAt, updatedAt, since }: TaskRecord,
    now = Date.now(),
  ): Task {
    const task = {
      taskId,
      ...state,
      createdAt: new Date(createdAt).toISOString(),
      lastUpdatedAt: new Date(updatedAt).toISOString(),
    }
    if (hasEnded(state)) {
      const statusMessage = state.status === 'failed' ? state.error.message : undefined
      return { ...task, statusMessage, ttlMs: updatedAt - createdAt + ttlMs }
    }
    // Waiting a quarter of the time waited so far finds a short task's result soon, and a long one's in few polls.
    const wait = Math.max(SHORTEST_POLL_MS, Math.round((now - since) / 4))
    return {
      ...task,
      statusMessage: progress && (progress.message ?? describe(progress)),
      ttlMs: Math.max(0, now - createdAt) + ttlMs,
      pollIntervalMs: Math.min(wait, this.#settings.pollIntervalMs, Math.ceil(ttlMs / POLLS_PER_TTL)),
      _meta: progress && { [PROGRESS]: progress },
    }
  }

  /** A running task outlasts an outage of the store, and its worker's lease, so that there is still a record to end. */
  #lifeOf({ state, ttlMs }: TaskRecord): number {
    return hasEnded(state) ? ttlMs : Math.max(ttlMs, this.#host.limits.idleMs) + this.#settings.leaseMs
  }
}

function applied(record: TaskRecord, changes: Partial<TaskRecord>): TaskRecord {
  const next = { ...record, ...changes }
  if (!changes.state && !changes.progress) return next
  // Workers' clocks differ, and a task's times must not run backwards.
  const updatedAt = Math.max(Date.now(), record.updatedAt)
  const since = next.state.status === record.state.status ? record.since : updatedAt
  return { ...next, updatedAt, since, answers: hasEnded(next.state) ? undefined : next.answers }
}

function describe({ progress, total }: Progress): string {
  return total === undefined ? `${progress} done` : `${progress} of ${total} done`
}

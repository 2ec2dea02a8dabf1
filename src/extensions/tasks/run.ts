import type { CallToolResult, Delegate, Fields, InputRequest, Progress, Stored } from '../../index.ts'
import { type Address, failed, type Records, type TaskRecord } from './records.ts'
import { hasEnded, type TaskState } from './task.ts'

/** A handler may report progress in a tight loop; the store gets the latest this often. */
const PROGRESS_MS = 100
/** How often a store that takes other writes may refuse this task's before the task is given up. */
const REFUSALS = 3

interface Question {
  readonly request: InputRequest
  readonly askedAt: number
  resolve(answer: unknown): void
  reject(reason: unknown): void
}

/**
 * A task on the worker that runs it: the handler's stand-in for the client. It holds what the record should say, and
 * `sync` brings the two together, so a write that fails is simply made by a later sync.
 */
export class Run implements Delegate {
  readonly #address: Address
  readonly #records: Records
  /** Resolves once the stored task has ended. */
  readonly ended: Promise<void>
  #onEnd!: () => void
  readonly #controller = new AbortController()
  readonly #questions = new Map<string, Question>()
  #stored: Stored<TaskRecord>
  #progress: Progress | undefined
  #progressTimer: ReturnType<typeof setTimeout> | undefined
  #outcome: TaskState | undefined
  #refusals = 0
  #isOver = false
  #syncing: Promise<void> = Promise.resolve()
  #next: { shouldRead: boolean } | undefined

  constructor(address: Address, record: TaskRecord, records: Records) {
    this.#address = address
    this.#stored = { value: record, version: 1 }
    this.#records = records
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve
    })
  }

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  ask(key: string, request: InputRequest): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted()
      this.#questions.set(key, { request, askedAt: Date.now(), resolve, reject })
      void this.#sync(false)
    })
  }

  /** Tasks have no place for log messages. */
  notify(method: string, { progress, total, message }: Fields): void {
    if (method !== 'notifications/progress' || this.#isOver) return
    this.#progress = { progress, total, message } as Progress
    if (!this.#progressTimer) this.#writeProgress()
  }

  /** Resolves once the outcome is stored, so that a server which is closing gives an outage time to pass. */
  settle({ result, error }: Parameters<Delegate['settle']>[0]): Promise<void> {
    this.#outcome ??= error
      ? { status: 'failed', error }
      : { status: 'completed', result: result as unknown as CallToolResult }
    void this.#sync(false)
    return this.ended
  }

  /** Ends the task as failed, whatever its handler goes on to do. */
  fail(message: string): Promise<void> {
    this.#outcome ??= failed(message)
    this.#abort()
    return this.#sync(false)
  }

  stop(): Promise<void> {
    return this.fail('The server shut down before the task was done. It may be partly done, and was not run again.')
  }

  /** Takes up what other workers have written: answers, or an end. */
  refresh(): Promise<void> {
    return this.#sync(true)
  }

  /** Gives up on a question that has waited this long, since the handler holds memory meanwhile. */
  expireQuestions(ms: number): void {
    const [key, question] = this.#questions.entries().next().value ?? []
    if (question && Date.now() - question.askedAt > ms)
      void this.fail(`The question "${key}" got no answer in ${ms} ms.`)
  }

  #writeProgress(): void {
    this.#progressTimer = undefined
    if (!this.#progress || this.#isOver) return
    this.#progressTimer = setTimeout(() => this.#writeProgress(), PROGRESS_MS)
    void this.#sync(false)
  }

  /** Syncs run one at a time, and all that are asked for meanwhile make one more. */
  #sync(shouldRead: boolean): Promise<void> {
    if (!this.#next) {
      const next = { shouldRead }
      this.#next = next
      this.#syncing = this.#syncing.then(() => {
        this.#next = undefined
        // The store has reported its failure, and the next heartbeat tries again.
        return this.#exchange(next.shouldRead).catch(() => {})
      })
    }
    this.#next.shouldRead ||= shouldRead
    return this.#syncing
  }

  async #exchange(shouldRead: boolean): Promise<void> {
    if (this.#isOver) return
    const known = shouldRead ? await this.#records.touch(this.#address, this.#stored.value) : this.#stored
    const progress = this.#progress
    let stored: Stored<TaskRecord> | undefined
    try {
      stored = known && (await this.#records.update(this.#address, known, (record) => this.#changes(record, progress)))
    } catch (error) {
      if (shouldRead && known) await this.#countRefusal(known)
      throw error
    }
    this.#refusals = 0
    if (this.#progress === progress) this.#progress = undefined
    if (stored && !hasEnded(stored.value.state)) this.#stored = stored
    else this.#end()
  }

  /** Writes the record back as it is. A store that fails at that too is down, and the task waits for it. */
  async #countRefusal(known: Stored<TaskRecord>): Promise<void> {
    await this.#records.update(this.#address, known, () => ({}))
    if (++this.#refusals < REFUSALS) return
    this.#outcome = failed("The server's session store refused the task's result or question.")
    this.#abort()
  }

  #changes({ state, answers }: TaskRecord, progress: Progress | undefined): Partial<TaskRecord> | undefined {
    if (this.#outcome) return { state: this.#outcome, progress: undefined }
    for (const [key, answer] of Object.entries(answers ?? {})) {
      this.#questions.get(key)?.resolve(answer)
      this.#questions.delete(key)
    }
    const shown = state.status === 'input_required' ? state.inputRequests : {}
    const hasNew = [...this.#questions.keys()].some((key) => !Object.hasOwn(shown, key))
    if (!hasNew) return progress && { progress, answers: undefined }
    const inputRequests = Object.fromEntries([...this.#questions].map(([key, { request }]) => [key, request]))
    return { state: { status: 'input_required', inputRequests }, answers: undefined, ...(progress && { progress }) }
  }

  #end(): void {
    this.#isOver = true
    clearTimeout(this.#progressTimer)
    this.#onEnd()
    // As after an ordinary call, a handler that has finished by itself sees no abort.
    if (!this.#outcome) this.#abort()
  }

  #abort(): void {
    this.#controller.abort()
    for (const { reject } of this.#questions.values()) reject(this.signal.reason)
    this.#questions.clear()
  }
}

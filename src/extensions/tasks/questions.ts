import { ClientError, type ExtensionContext, type Fields, type InputRequest } from '../../index.ts'

/** The questions of a task that a client follows. Each is put once, and is withdrawn when the task stops asking it. */
export class Questions {
  readonly #context: ExtensionContext
  readonly #open = new Map<string, AbortController>()
  readonly #answered = new Set<string>()
  readonly #unsent = new Map<string, unknown>()
  #failure: { error: unknown } | undefined
  #wake: (() => void) | undefined
  #heldMs = 0
  #heldAt = 0

  constructor(context: ExtensionContext) {
    this.#context = context
  }

  get isAsking(): boolean {
    return this.#open.size > 0
  }

  /** A clock that stands still while a person is being asked. */
  now(): number {
    return (this.isAsking ? this.#heldAt : performance.now()) - this.#heldMs
  }

  /** Takes all that the task asks at this moment. */
  show(asked: Record<string, InputRequest>): void {
    for (const [key, controller] of this.#open) {
      if (Object.hasOwn(asked, key)) continue
      this.#close(key)
      controller.abort(new ClientError('closed', 'The task no longer asks this question.'))
    }
    for (const [key, request] of Object.entries(asked)) {
      if (!this.#open.has(key) && !this.#answered.has(key)) void this.#ask(key, request)
    }
  }

  /** Resolves as soon as `take` has something to give or throw. */
  settled(): Promise<void> {
    return new Promise((wake) => {
      this.#wake = wake
      if (this.#failure || this.#unsent.size > 0) wake()
    })
  }

  /** The answers since the last time, if any. Throws what a handler threw. */
  take(): Fields | undefined {
    if (this.#failure) throw this.#failure.error
    if (this.#unsent.size === 0) return undefined
    const responses = Object.fromEntries(this.#unsent)
    this.#unsent.clear()
    return responses
  }

  async #ask(key: string, request: InputRequest): Promise<void> {
    const controller = new AbortController()
    if (!this.isAsking) this.#heldAt = performance.now()
    this.#open.set(key, controller)
    const [outcome] = await Promise.allSettled([this.#context.answer({ [key]: request }, controller.signal)])
    if (controller.signal.aborted) return
    this.#close(key)
    this.#answered.add(key)
    if (outcome.status === 'fulfilled') this.#unsent.set(key, outcome.value[key])
    else this.#failure ??= { error: outcome.reason }
    this.#wake?.()
  }

  #close(key: string): void {
    this.#open.delete(key)
    if (!this.isAsking) this.#heldMs += performance.now() - this.#heldAt
  }
}

import { ProtocolError } from '../../protocol/errors.ts'
import { InputPending, NotFound, ToolError } from '../errors.ts'
import { throughJson } from '../session.ts'

/** How a step ended. A failure is kept too: a charge that timed out may well have gone through. */
export interface StepRecord {
  readonly value?: unknown
  readonly failure?: {
    readonly name: string
    readonly message: string
    readonly code?: number
    readonly fields?: object
  }
}

/** Runs each `once` step at most once, over all the runs that share `records`. */
export class Steps {
  readonly #records: Map<string, StepRecord>
  readonly #running = new Map<string, Promise<void>>()

  constructor(records: Map<string, StepRecord>) {
    this.#records = records
  }

  async once<T>(key: string, step: () => T | PromiseLike<T>): Promise<T> {
    if (!this.#records.has(key)) {
      if (!this.#running.has(key)) this.#running.set(key, this.#run(key, step))
      await this.#running.get(key)
    }
    const { value, failure } = this.#records.get(key) as StepRecord
    if (failure) throw revive(failure)
    return throughJson(value as T)
  }

  /** Resolves when no step is running, including any that others start meanwhile. */
  async settled(): Promise<void> {
    for (const running of this.#running.values()) await running.catch(() => undefined)
  }

  async #run(key: string, step: () => unknown): Promise<void> {
    try {
      this.#records.set(key, { value: throughJson(await step()) })
    } catch (error) {
      this.#records.set(key, { failure: describe(error instanceof InputPending ? cutShort(key) : error) })
      throw error
    }
  }
}

function cutShort(key: string): Error {
  return new Error(
    `The step "${key}" was cut short by a question, and cannot run twice. Ask, and start other steps, outside ex.once.`,
  )
}

function describe(error: unknown): StepRecord['failure'] {
  if (error instanceof ProtocolError) return { name: error.name, message: error.message, code: error.code }
  if (error instanceof ToolError)
    return { name: error instanceof NotFound ? 'NotFound' : 'ToolError', message: error.message }
  if (!(error instanceof Error)) return { name: 'Error', message: String(error) }
  // Its class cannot be kept, so a handler tells failures apart by these. Objects may hold a whole request.
  const plain = Object.entries(error).filter(([, value]) => ['string', 'number', 'boolean'].includes(typeof value))
  return { name: 'Error', message: error.message, fields: { ...Object.fromEntries(plain), name: error.name } }
}

function revive({ name, message, code, fields }: NonNullable<StepRecord['failure']>): Error {
  if (code !== undefined) return new ProtocolError(code, message)
  if (name === 'NotFound') return new NotFound(message)
  return name === 'ToolError' ? new ToolError(message) : Object.assign(new Error(message), fields)
}

import { ProtocolError } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import { InputPending, NotFound, ToolError } from '../errors.ts'
import { throughJson } from '../sessions/session.ts'

/** The classes that decide what a caller is told, the narrowest first. */
const CLASSES = { ProtocolError, NotFound, ToolError, Error }
const KINDS = Object.keys(CLASSES) as (keyof typeof CLASSES)[]

/** How a step ended. A failure is kept too: a charge that timed out may well have gone through. */
export interface StepRecord {
  readonly value?: unknown
  readonly failure?: Failure
}

/** What was thrown. With no `kind` it was no `Error`, and `fields` is all there is of it. */
interface Failure {
  readonly kind?: keyof typeof CLASSES
  readonly fields: unknown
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

/** Its own class cannot be kept, so a handler tells failures apart by their fields. Objects may hold a whole request. */
function describe(thrown: unknown): Failure {
  if (!isObject(thrown)) return { fields: isPlain(thrown) ? thrown : String(thrown) }
  const fields = Object.fromEntries(Object.entries(thrown).filter(([, value]) => isPlain(value)))
  if (!(thrown instanceof Error)) return { fields }
  const kind = KINDS.find((name) => thrown instanceof CLASSES[name])
  return { kind, fields: { ...fields, name: thrown.name, message: thrown.message } }
}

function isPlain(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
}

function revive({ kind, fields }: Failure): unknown {
  if (!kind) return throughJson(fields)
  const { message, code } = fields as { message: string; code: number }
  return Object.assign(kind === 'ProtocolError' ? new ProtocolError(code, message) : new CLASSES[kind](message), fields)
}

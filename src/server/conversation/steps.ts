import { ProtocolError } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import { currentContext, enterContext, KNOWS_CONTEXT, leaveContext } from '../../runtime/async-context.ts'
import { NotFound, ToolError } from '../errors.ts'
import { throughJson } from '../sessions/session.ts'

/** The classes that decide what a caller is told, the narrowest first. */
const CLASSES = { ProtocolError, NotFound, ToolError, Error }
const KINDS = Object.keys(CLASSES) as (keyof typeof CLASSES)[]

const DOUBT_MS = 10_000

/** How a step ended. A failure is kept too: a charge that timed out may well have gone through. */
export interface StepRecord {
  readonly value?: unknown
  readonly failure?: Failure
  /** The number of the run that took it. */
  readonly round?: number
  /** Later runs need not come to it: it lies inside another step, or a run has rightly left it out. */
  readonly isOptional?: boolean
}

/** What was thrown. With no `kind` it was no `Error`, and `fields` is all there is of it. */
interface Failure {
  readonly kind?: keyof typeof CLASSES
  readonly fields: unknown
}

/** A step whose function has been called and has not ended. */
export interface RunningStep {
  readonly key: string
  /** Ends the step as failed, and any inside it, without waiting for their functions. */
  abandon(error: Error): void
  readonly abandoned: Promise<never>
}

/** Runs each `once` step at most once, over all the runs that share a journal. */
export class Steps {
  readonly #journal: { readonly steps: Map<string, StepRecord>; readonly round: number }
  /** The steps that this run has begun, including those that still wait to be admitted. */
  readonly #begun = new Map<string, Promise<void>>()
  readonly #running = new Set<RunningStep>()

  constructor(journal: { readonly steps: Map<string, StepRecord>; readonly round: number }) {
    this.#journal = journal
  }

  /** Whether a step has been taken, by this run or an earlier one. */
  get haveRun(): boolean {
    return this.#journal.steps.size > 0 || this.#running.size > 0
  }

  get haveBegun(): boolean {
    return this.#begun.size > 0
  }

  /** The outermost running step that the calling code is known to be inside. */
  get enclosing(): RunningStep | undefined {
    const step = this.#running.size > 0 ? (currentContext() as RunningStep) : undefined
    return step && this.#running.has(step) ? step : undefined
  }

  /**
   * Where the runtime cannot tell what is inside a step, and one is running, a question waits for this. A step that
   * awaits the question never ends, so this gives a step that is still running after `DOUBT_MS`, or else nothing.
   */
  inDoubt(): Promise<RunningStep | undefined> | undefined {
    if (KNOWS_CONTEXT || this.#running.size === 0) return undefined
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(this.#running.values().next().value), DOUBT_MS)
      void this.settled().then(() => {
        clearTimeout(timer)
        resolve(undefined)
      })
    })
  }

  /** Gives a step's result. A new step first waits for `admit`, and is not taken if that rejects. */
  async once<T>(key: string, step: () => T | PromiseLike<T>, admit: () => Promise<void>): Promise<T> {
    const outer = this.enclosing
    if (!this.#journal.steps.has(key)) {
      if (!this.#begun.has(key)) {
        this.#begun.set(key, outer ? this.#take(key, step, outer) : admit().then(() => this.#take(key, step)))
      }
      await this.#begun.get(key)?.catch((error) => {
        // An abandoned step must not go on, as it could by catching the failure of one inside it.
        if (!outer || this.#running.has(outer)) throw error
        return new Promise(() => {})
      })
    }
    const { value, failure } = this.#journal.steps.get(key) as StepRecord
    if (failure) throw revive(failure)
    return throughJson(value as T)
  }

  /** Resolves when no step is running, including any that others start meanwhile. */
  async settled(): Promise<void> {
    for (const begun of this.#begun.values()) await begun.catch(() => undefined)
  }

  async #take(key: string, step: () => unknown, outer?: RunningStep): Promise<void> {
    const { steps, round } = this.#journal
    const place = { round, isOptional: outer && true }
    const running = outer ?? this.#start(key)
    try {
      const value = await Promise.race([running.abandoned, enterContext(running, step)])
      steps.set(key, { value: throughJson(value), ...place })
    } catch (error) {
      steps.set(key, { failure: describe(error), ...place })
      throw error
    } finally {
      leaveContext()
      if (!outer) this.#running.delete(running)
    }
  }

  #start(key: string): RunningStep {
    let reject: (error: Error) => void
    const abandoned = new Promise<never>((_resolve, rejectWith) => {
      reject = rejectWith
    })
    // A function that asks and then throws at once leaves nobody waiting for this.
    abandoned.catch(() => undefined)
    const running = { key, abandoned, abandon: (error: Error) => this.#running.delete(running) && reject(error) }
    this.#running.add(running)
    return running
  }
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

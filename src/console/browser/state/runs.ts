import type {
  CallOptions,
  CallToolResult,
  Fields,
  GetPromptResult,
  Progress,
  ReadResourceResult,
} from '../../../index.ts'
import { Cell } from './cell.ts'

const MAX_KEPT = 20

export type Outcome =
  | { kind: 'tool'; result: CallToolResult }
  | { kind: 'prompt'; result: GetPromptResult }
  | { kind: 'resource'; result: ReadResourceResult; note?: string }
  | { kind: 'error'; error: unknown }
  | { kind: 'cancelled' }

/** One request of an item. */
export interface Work {
  /** The resource that it reads, if it reads one. */
  uri?: string
  /** The arguments of a tool, for its app. */
  args?: Fields
  /** `onTask` tells that the server has made a task of it. */
  send(options: CallOptions, onTask: (taskId: string) => void): Promise<Outcome>
}

export interface Run {
  startedAt: number
  uri?: string | undefined
  args?: Fields | undefined
  taskId?: string
  /** Set while it is under way. */
  controller?: AbortController | undefined
  progress?: Progress
  outcome?: Outcome | undefined
  ms?: number
}

/** The latest call of each item. It goes on, and its result stays, while the person looks at another. */
export class Runs {
  readonly byId = new Cell<ReadonlyMap<string, Run>>(new Map())
  readonly #underWay = new Set<Promise<unknown>>()

  /** `shown` stays on the page until there is a new outcome. */
  async start(id: string, { uri, args, send }: Work, shown?: Outcome): Promise<void> {
    this.byId.value.get(id)?.controller?.abort()
    const controller = new AbortController()
    const { signal } = controller
    const startedAt = performance.now()
    const update = (changes: Partial<Run>): void => {
      const run = this.byId.value.get(id)
      if (run?.controller === controller) this.#set(id, { ...run, ...changes })
    }
    this.#set(id, { startedAt, uri, args, controller, outcome: shown })
    const sending = send({ signal, onProgress: (progress) => update({ progress }) }, (taskId) =>
      update({ taskId }),
    ).catch((error): Outcome => (signal.aborted ? { kind: 'cancelled' } : { kind: 'error', error }))
    this.#underWay.add(sending)
    const outcome = await sending
    this.#underWay.delete(sending)
    update({ controller: undefined, outcome, ms: performance.now() - startedAt })
  }

  /** Resolves when the calls that are now under way are over. */
  settled(): Promise<unknown> {
    return Promise.all(this.#underWay)
  }

  forget(id: string): void {
    this.byId.value = new Map([...this.byId.value].filter(([other]) => other !== id))
  }

  /** It cancels nothing: closing their client ends the calls, and leaves a task running. */
  clear(): void {
    this.byId.value = new Map()
  }

  #set(id: string, run: Run): void {
    const others = [...this.byId.value].filter(([other]) => other !== id)
    const kept = others.filter(([, { controller }], index) => controller || index > others.length - MAX_KEPT)
    this.byId.value = new Map([...kept, [id, run]])
  }
}

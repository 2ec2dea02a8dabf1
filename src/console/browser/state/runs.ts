import type { CallOptions, CallToolResult, GetPromptResult, Progress, ReadResourceResult } from '../../../index.ts'
import { Cell } from './cell.ts'

const MAX_KEPT = 20

export type Outcome =
  | { kind: 'tool'; result: CallToolResult }
  | { kind: 'prompt'; result: GetPromptResult }
  | { kind: 'resource'; uri: string; result: ReadResourceResult }
  | { kind: 'error'; error: unknown }
  | { kind: 'cancelled' }

export type Work = (options: CallOptions) => Promise<Outcome>

export interface Run {
  startedAt: number
  /** Set while it is under way. */
  controller?: AbortController
  progress?: Progress
  outcome?: Outcome
  ms?: number
}

/** The latest call of each item. It goes on, and its result stays, while the person looks at another. */
export class Runs {
  readonly byId = new Cell<ReadonlyMap<string, Run>>(new Map())

  /** `shown` stays on the page until there is a new outcome. */
  async start(id: string, work: Work, shown?: Outcome): Promise<void> {
    this.byId.value.get(id)?.controller?.abort()
    const controller = new AbortController()
    const { signal } = controller
    const startedAt = performance.now()
    const update = (run: Run): void => {
      if (this.byId.value.get(id)?.controller === controller) this.#set(id, run)
    }
    this.#set(id, { startedAt, controller, outcome: shown })
    const onProgress = (progress: Progress): void => update({ startedAt, controller, outcome: shown, progress })
    const outcome = await work({ signal, onProgress }).catch(
      (error): Outcome => (signal.aborted ? { kind: 'cancelled' } : { kind: 'error', error }),
    )
    update({ startedAt, outcome, ms: performance.now() - startedAt })
  }

  clear(): void {
    for (const { controller } of this.byId.value.values()) controller?.abort()
    this.byId.value = new Map()
  }

  #set(id: string, run: Run): void {
    const others = [...this.byId.value].filter(([other]) => other !== id)
    const kept = others.filter(([, { controller }], index) => controller || index > others.length - MAX_KEPT)
    this.byId.value = new Map([...kept, [id, run]])
  }
}

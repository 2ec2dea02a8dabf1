import type { AskContext, ElicitParams, ElicitResult, SampleParams, SampleResult } from '../../../index.ts'
import { Cell } from './cell.ts'

export interface Open<Params, Answer> {
  serial: number
  params: Params
  answer(answer: Answer): void
  refuse(reason: Error): void
}

export type Question =
  ({ kind: 'ask' } & Open<ElicitParams, ElicitResult>) | ({ kind: 'sample' } & Open<SampleParams, SampleResult>)

/** What the server is waiting to hear from the person, oldest first. */
export class Questions {
  readonly open = new Cell<Question[]>([])
  #serial = 0

  /** Resolves to the person's answer. A question that is withdrawn leaves the queue. */
  put<Answer>(kind: Question['kind'], params: Question['params'], { signal }: AskContext): Promise<Answer> {
    const serial = this.#serial++
    return new Promise<Answer>((answer, refuse) => {
      signal.throwIfAborted()
      signal.addEventListener('abort', () => refuse(signal.reason))
      this.open.value = [...this.open.value, { kind, serial, params, answer, refuse } as Question]
    }).finally(() => {
      this.open.value = this.open.value.filter((question) => question.serial !== serial)
    })
  }
}

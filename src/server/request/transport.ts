import { adopt, attempt } from '../../runtime/awaitable.ts'

/** What a request came in by: an HTTP endpoint, or one stdio or in-process connection. All its requests share this object. */
export interface Transport {
  readonly isHttp: boolean
  /** Only this machine can reach it: it is no HTTP endpoint, or one on loopback with no option that invites others. */
  readonly isLocal: boolean
  /** Calls the listener once the transport's last call is done. Closing waits for it. Gives the function that removes it. */
  onClose(listener: () => unknown): () => void
}

/** A transport as its owner sees it. */
export class OpenTransport implements Transport {
  readonly isHttp: boolean
  readonly isLocal: boolean
  readonly #report: (error: unknown) => unknown
  readonly #listeners = new Set<() => unknown>()
  #closed: Promise<unknown> | undefined

  constructor({ isHttp, isLocal }: Pick<Transport, 'isHttp' | 'isLocal'>, report: (error: unknown) => unknown) {
    this.isHttp = isHttp
    this.isLocal = isLocal
    this.#report = report
  }

  onClose(listener: () => unknown): () => void {
    const tell = (): unknown => this.#listeners.delete(tell) && attempt<unknown>(() => adopt(listener()), this.#report)
    this.#listeners.add(tell)
    // A handler that was stopped at shutdown may still be running.
    if (this.#closed) queueMicrotask(tell)
    return () => void this.#listeners.delete(tell)
  }

  async close(): Promise<void> {
    this.#closed ??= Promise.all([...this.#listeners].map((tell) => tell()))
    await this.#closed
  }
}

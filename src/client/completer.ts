import type { Completion } from '../protocol/types.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'

/** The options of `client.completer`. */
export interface CompleterOptions {
  /** How long typing must pause before the server is asked. Default: 100. */
  debounceMs?: number | undefined
  /** Ends the completer, as when its input box goes away. */
  signal?: AbortSignal | undefined
}

const OPTIONS: OptionNames<CompleterOptions> = { debounceMs: true, signal: true }

/** Call it on each keystroke. It resolves to `undefined` once a newer call, or `cancel`, has overtaken it. */
export interface Completer {
  (typed: string, filled?: Record<string, string>): Promise<Completion | undefined>
  cancel(): void
}

type Complete = (typed: string, filled: Record<string, string> | undefined, signal: AbortSignal) => Promise<Completion>

export function createCompleter(complete: Complete, options: CompleterOptions = {}): Completer {
  checkOptions('completer', options, OPTIONS)
  const { debounceMs = 100, signal } = options
  let overtake: (() => void) | undefined
  const cancel = (): void => overtake?.()
  signal?.addEventListener('abort', cancel, { once: true })

  const completer = (typed: string, filled?: Record<string, string>): Promise<Completion | undefined> =>
    new Promise((resolve, reject) => {
      cancel()
      if (signal?.aborted) return resolve(undefined)
      const controller = new AbortController()
      const timer = setTimeout(() => complete(typed, filled, controller.signal).then(resolve, reject), debounceMs)
      overtake = () => {
        resolve(undefined)
        clearTimeout(timer)
        controller.abort()
      }
    })
  return Object.assign(completer, { cancel })
}

// What an upstream is told that its client can do.
import type { ClientCapabilities, ClientOptions } from '../../../index.ts'

export const MODERN = '2026-07-28'
export const TASKS = 'io.modelcontextprotocol/tasks'

/** A shared connection stands for callers of every kind. One who cannot be asked has the question refused. */
export const EVERYTHING: ClientCapabilities = { elicitation: { form: {}, url: {} }, sampling: { tools: {} }, roots: {} }

/** The kinds of question that a client takes, as bits. Zero is none. */
export function askableOf({ elicitation, sampling, roots }: ClientCapabilities): number {
  // A capability that names neither mode means forms.
  const forms = elicitation && (elicitation.form || !elicitation.url)
  return (
    (forms ? 1 : 0) | (elicitation?.url ? 2 : 0) | (sampling ? 4 : 0) | (sampling?.tools ? 8 : 0) | (roots ? 16 : 0)
  )
}

/** A caller's capabilities, with those of the proxy's own handlers and options. */
export function withOwn(caller: ClientCapabilities, own: ClientOptions): ClientCapabilities {
  const { onAsk, onSample, roots, capabilities } = own
  if (!(onAsk || onSample || roots || capabilities)) return caller
  return {
    ...caller,
    ...(onAsk && { elicitation: EVERYTHING.elicitation }),
    ...(onSample && { sampling: {} }),
    ...(roots && { roots: {} }),
    ...capabilities,
  } as ClientCapabilities
}

/** What a connection declares. The experimental tasks of 2025-11-25 and other such fields would not cross, and are left out. */
export function forConnection(caller: ClientCapabilities, followsRoots: boolean): ClientCapabilities {
  const { elicitation, sampling, roots, extensions } = caller
  const { [TASKS]: _modernOnly, ...others } = extensions ?? {}
  return {
    ...(elicitation && { elicitation }),
    ...(sampling && { sampling }),
    ...(roots && { roots: followsRoots ? { listChanged: true } : {} }),
    ...(Object.keys(others).length > 0 && { extensions: others }),
  }
}

// What `extension.observe` sees: each request as it came, and what its client was sent.
import type { JsonRpcError, RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import type { Fields } from '../protocol/types.ts'
import type { Call } from './call.ts'
import type { Outcome } from './outcome.ts'

/** A request before any check of its parameters. */
export interface Observed {
  readonly id: RequestId
  readonly method: string
  readonly params: Fields
  /** Whether the server has this method. If not, `method` is any text that the caller chose. */
  readonly isKnown: boolean
  /** The name of the tool or prompt that it is for, if that is declared. */
  readonly item: string | undefined
  readonly revision: ProtocolVersion
  readonly principal: Principal | undefined
  readonly sessionId: string | undefined
  /** False for stdio, and for whatever else comes through `registry.connect`. */
  readonly isHttp: boolean
}

/** What the client was sent. A request that it cancelled has neither `json` nor `error`. */
export interface Answered {
  /** The result, as JSON text. */
  readonly json?: string
  /** The result is a tool's failure. */
  readonly isError?: boolean
  readonly error?: JsonRpcError
}

/** Calls `proceed` at once, in whatever asynchronous context the handler is to have. */
export type Observer = (request: Observed, proceed: (onAnswer?: (answer: Answered) => void) => void) => void

/** An observer that throws, or forgets to proceed, does not hold up the request. */
export function observe(
  observers: readonly Observer[],
  call: Call,
  start: (answered: (outcome: Outcome | undefined) => void) => void,
): void {
  const request = describe(call)
  const listeners: ((answer: Answered) => void)[] = []
  const guarded = (step: () => void): void => {
    try {
      step()
    } catch (error) {
      call.core.report(error, call.method)
    }
  }
  const answered = (outcome: Outcome | undefined): void => {
    const answer = toAnswer(outcome)
    for (const listener of listeners.splice(0)) guarded(() => listener(answer))
  }
  const enter = (depth: number): void => {
    const observer = observers[depth]
    let hasProceeded = false
    const proceed = (onAnswer?: (answer: Answered) => void): void => {
      if (hasProceeded) return
      hasProceeded = true
      if (onAnswer) listeners.unshift(onAnswer)
      if (observer) enter(depth + 1)
      else start(answered)
    }
    if (observer) guarded(() => observer(request, proceed))
    proceed()
  }
  enter(0)
}

function describe({ core, id, method, params, definition, peer, principal }: Call): Observed {
  const { tool, prompt } = core.catalog
  const shelf = method === 'tools/call' ? tool : method === 'prompts/get' ? prompt : undefined
  return {
    id,
    method,
    params,
    isKnown: definition !== undefined,
    item: shelf?.items.get(params.name as string)?.key,
    revision: peer.revision.version,
    principal,
    sessionId: peer.session?.id,
    isHttp: !peer.sender.isPiped,
  }
}

function toAnswer(outcome: Outcome | undefined): Answered {
  if (outcome === undefined) return {}
  if (typeof outcome !== 'string')
    return { error: { code: outcome.code, message: outcome.message, data: outcome.data } }
  return { json: outcome, isError: outcome.includes('"isError":true') && JSON.parse(outcome).isError === true }
}

// One call of a tool, prompt or resource, from the caller's request to the upstream's result. It takes turns: the
// upstream replies with its result or with questions, and the caller's answers start the next turn.
import { ErrorCode, type Exchange, type Fields, type InputRequest, ProtocolError } from '../../../index.ts'
import { askableOf, withOwn } from '../upstream/capabilities.ts'
import type { Upstream } from '../upstream/upstream.ts'
import type { Answers } from './held-call.ts'
import type { HeldCalls } from './held-calls.ts'
import { Caller, type Party, type Turn } from './party.ts'
import { asOurs, inCallersTerms } from './results.ts'
import { type Request, UpstreamCall } from './upstream-call.ts'

const MOST_TURNS = 1000

/** Takes the turn that follows one with questions. */
type Next = (last: Turn & { error?: undefined }, answers: Answers) => Promise<Turn>

export async function call(upstream: Upstream, request: Request, ex: Exchange, held: HeldCalls): Promise<Fields> {
  const { settings } = upstream
  const token = settings.tokenFor && (await upstream.tokenFor(ex))
  if (!upstream.isReady) await upstream.usage.during(() => upstream.ready())
  const { clientCapabilities, logLevel } = ex
  const caller = new Caller(ex)
  const outgoing = new UpstreamCall(upstream, request, {
    token,
    logLevel,
    capabilities: withOwn(clientCapabilities, settings.client),
    refreshesRoots: !caller.runsAgain && clientCapabilities.roots?.listChanged === true,
  })
  // A legacy upstream waits for its answers on this connection, and a program keeps its state in this process. The
  // answers of a modern caller may come to any worker, so such a call is held here until they have found their way.
  const isTiedToWorker = !upstream.isModern || !settings.isUrl
  const needsHolding = caller.runsAgain && isTiedToWorker && askableOf(clientCapabilities) !== 0
  const first = (): Promise<Turn> =>
    needsHolding ? held.start(upstream.usage, caller, (standIn) => direct(outgoing, standIn)) : outgoing.begin(caller)
  const next: Next = (last, answers) =>
    last.heldAs ? held.resume(last.heldAs, answers, caller) : outgoing.answer(last, answers, caller)
  try {
    return asOurs(await converse(outgoing, caller, first, next))
  } catch (error) {
    throw inCallersTerms(error, request.method, ex.revision)
  } finally {
    upstream.lists.callEnded()
  }
}

function direct(outgoing: UpstreamCall, party: Party): Promise<Fields> {
  const next: Next = (last, answers) => outgoing.answer(last, answers, party)
  return converse(outgoing, party, () => outgoing.begin(party), next)
}

async function converse(outgoing: UpstreamCall, party: Party, first: () => Promise<Turn>, next: Next): Promise<Fields> {
  let turn = await party.take(0, first)
  for (let number = 1; number <= MOST_TURNS; number++) {
    if (turn.error) throw new ProtocolError(turn.error.code, turn.error.message, { data: turn.error.data })
    const last = turn
    const { reply } = last
    if (reply.resultType === 'task') {
      const resume = (): Promise<Turn> => next(last, { responses: {} })
      const follow = (): Promise<Fields> =>
        last.heldAs ? converse(outgoing, party, resume, next) : outgoing.follow(reply, party)
      return party.asTask(reply.ttlMs, follow)
    }
    if (reply.resultType !== 'input_required') return reply
    const answers = await answersTo(last, party)
    turn = await party.take(number, () => next(last, answers))
  }
  throw new ProtocolError(ErrorCode.InternalError, `The upstream asked more than ${MOST_TURNS} times in one call.`)
}

/** A held call is told that its questions cannot be asked, since a legacy upstream may go on without the answers. */
async function answersTo({ reply, heldAs }: Turn & { error?: undefined }, party: Party): Promise<Answers> {
  const questions = reply.inputRequests as Record<string, InputRequest>
  try {
    return { responses: await party.ask(questions) }
  } catch (error) {
    if (heldAs && error instanceof ProtocolError) return { refusal: error.toJSON() }
    throw error
  }
}

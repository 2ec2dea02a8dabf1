import type { InputRequest } from '../../protocol/input.ts'
import type { JsonRpcResponse } from '../../protocol/messages.ts'
import { findRevision, NEWEST_LEGACY, type Revision } from '../../protocol/revisions.ts'
import type { ClientCapabilities, Fields, Implementation, LogLevel } from '../../protocol/types.ts'
import type { Asker, ClientContext, LegacyClient, MessageOrigin } from '../request/client-context.ts'
import { announcesRootChanges, keptRoots } from './kept-roots.ts'
import type { Relay } from './relay.ts'
import type { Handshake, LegacySession } from './session-record.ts'
import { downgradeQuestion, downgradeResult } from './translate.ts'

/** A client as its session describes it, with the translations that its revision needs. */
export class SessionClient implements ClientContext, LegacyClient {
  readonly origin: MessageOrigin
  readonly session: LegacySession
  readonly revision: Revision
  readonly capabilities: ClientCapabilities
  readonly info: Implementation | undefined
  readonly logLevel: LogLevel
  readonly source = undefined
  readonly #relay: Pick<Relay, 'questions' | 'endings'>

  constructor(
    origin: MessageOrigin,
    session: LegacySession,
    handshake: Handshake | undefined,
    relay: Pick<Relay, 'questions' | 'endings'>,
  ) {
    this.origin = origin
    this.session = session
    this.revision = findRevision(handshake?.version) ?? NEWEST_LEGACY
    this.capabilities = handshake?.capabilities ?? {}
    this.info = handshake?.info
    this.logLevel = session.value.logLevel
    this.#relay = relay
  }

  get legacy(): LegacyClient {
    return this
  }

  translate(method: string, result: Fields): object {
    return downgradeResult(method, result, this.revision)
  }

  ask(question: InputRequest, asker: Asker): Promise<Partial<JsonRpcResponse>> | undefined {
    const older = downgradeQuestion(question, this.revision)
    if (!older) return undefined
    const ask = (): Promise<Partial<JsonRpcResponse>> => this.#relay.questions.ask(this.session, older, asker)
    return older.method === 'roots/list' && announcesRootChanges(this.session) ? keptRoots(this.session, ask) : ask()
  }

  onEnd(listener: () => unknown): () => void {
    return this.#relay.endings.onSessionEnd(this.session, this.origin.transport, listener)
  }
}

import { VERSION } from '../../../client/version.ts'
import {
  ErrorCode,
  type Fields,
  type JsonRpcMessage,
  ProtocolError,
  type RequestId,
  readJson,
  ServerError,
  type Tool,
  writeJson,
} from '../../../index.ts'
import { quote } from '../../../protocol/errors.ts'
import { isObject } from '../../../protocol/messages.ts'
import type { Connection } from '../state/connection.ts'
import type { Outcome } from '../state/runs.ts'
import { TrafficTap } from '../state/traffic.ts'
import { messageOf, textOf } from '../text.ts'
import { DARK, hostContext, MAX_HEIGHT, sizeContext, themeContext } from './host-context.ts'
import type { Grants } from './policy.ts'
import { type Answer, answersFor } from './requests.ts'
import { Sandbox } from './sandbox.ts'

const REVISION = '2026-01-26'
const TEARDOWN_ID = 'teardown'
const TEARDOWN_MS = 1000
/** Requests that one app may have under way. */
const MAX_PENDING = 50

export interface AppHostOptions {
  html: string
  grants: Grants
  tool: Tool
  args: Fields
  connection: Connection
  onFailure(): void
}

/** The console's side of the conversation with one app, from its handshake to its teardown. */
export class AppHost {
  readonly #sandbox: Sandbox
  readonly #tap: TrafficTap
  readonly #options: AppHostOptions
  readonly #answers: Map<string, Answer>
  readonly #pending = new Map<RequestId, AbortController>()
  readonly #closing = new AbortController()
  /** The notifications that wait for the app to initialize. It has, once this is gone. */
  #held: JsonRpcMessage[] | undefined = []
  #onTornDown: (() => void) | undefined

  constructor(options: AppHostOptions) {
    const { html, grants, tool, args, connection, onFailure } = options
    this.#options = options
    this.#tap = new TrafficTap(connection.traffic, 'app')
    this.#sandbox = new Sandbox(html, grants, { onMessage: (message) => this.#hear(message), onFailure })
    this.#answers = new Map(
      Object.entries({ ...answersFor(tool, connection), 'ui/initialize': () => this.#greeting() }),
    )
    this.#notify('ui/notifications/tool-input', { arguments: args })
    this.#followPage()
  }

  get frame(): HTMLIFrameElement {
    return this.#sandbox.frame
  }

  /** Tells the app how its tool's call ended. */
  finish(outcome: Outcome): void {
    const reason = outcome.kind === 'error' ? messageOf(outcome.error) : 'The person cancelled the call.'
    if (outcome.kind === 'tool') this.#notify('ui/notifications/tool-result', { ...outcome.result })
    else this.#notify('ui/notifications/tool-cancelled', { reason })
  }

  /** Gives the app a moment to save its work, and then ends its requests. */
  async close(): Promise<void> {
    this.#closing.abort()
    const tornDown = new Promise<void>((resolve) => {
      if (this.#held) return resolve()
      this.#onTornDown = resolve
      setTimeout(resolve, TEARDOWN_MS)
      const params = { reason: 'The console no longer shows the app.' }
      this.#send({ jsonrpc: '2.0', id: TEARDOWN_ID, method: 'ui/resource-teardown', params })
    })
    await this.#sandbox.close(tornDown)
    for (const request of this.#pending.values()) request.abort()
    this.#tap.end()
  }

  #greeting(): Fields {
    const { tool, grants } = this.#options
    return {
      protocolVersion: REVISION,
      hostInfo: { name: 'pipit-console', version: VERSION },
      hostCapabilities: {
        openLinks: {},
        serverTools: {},
        serverResources: {},
        logging: {},
        message: { text: {} },
        updateModelContext: { text: {}, structuredContent: {} },
        sandbox: grants,
      },
      hostContext: { ...hostContext(this.frame), toolInfo: { tool } },
    }
  }

  #followPage(): void {
    const { signal } = this.#closing
    const changed = (context: Fields): void => this.#notify('ui/notifications/host-context-changed', context)
    DARK.addEventListener('change', () => changed(themeContext()), { signal })
    let width: number | undefined
    const observer = new ResizeObserver(() => {
      if (width !== undefined && width !== this.frame.clientWidth) changed(sizeContext(this.frame))
      width = this.frame.clientWidth
    })
    observer.observe(this.frame)
    signal.addEventListener('abort', () => observer.disconnect())
  }

  #hear(data: unknown): void {
    const message = asMessage(data)
    if (!message) {
      this.#options.connection.notices.add('warning', 'An app sent something that is not JSON-RPC.')
      return
    }
    this.#tap.record({ direction: 'received', message: message as JsonRpcMessage })
    const { id, method, params = {} } = message
    if (method === undefined) {
      if (id === TEARDOWN_ID) this.#onTornDown?.()
    } else if (id === undefined) this.#heed(method, params)
    else void this.#answer(id, method, params)
  }

  #heed(method: string, { height, level, data, requestId }: Fields): void {
    if (method === 'ui/notifications/initialized') {
      const held = this.#held ?? []
      this.#held = undefined
      for (const message of held) this.#send(message)
    }
    if (method === 'ui/notifications/size-changed' && typeof height === 'number') {
      this.frame.style.height = `${Math.min(height, MAX_HEIGHT)}px`
    }
    if (method === 'notifications/message') this.#options.connection.notices.add(level, `App: ${textOf(data)}`)
    if (method === 'notifications/cancelled') this.#pending.get(requestId as RequestId)?.abort()
  }

  async #answer(id: RequestId, method: string, params: Fields): Promise<void> {
    const request = new AbortController()
    let reply: { result: object } | { error: Fields }
    try {
      const answer = this.#answers.get(method)
      if (!answer) throw new ProtocolError(ErrorCode.MethodNotFound, `The console offers apps no ${quote(method)}.`)
      if (this.#pending.has(id))
        throw new ProtocolError(ErrorCode.InvalidRequest, 'A request with this id is under way.')
      if (this.#pending.size >= MAX_PENDING) {
        throw new ProtocolError(ErrorCode.RateLimited, `An app may have ${MAX_PENDING} requests under way.`)
      }
      this.#pending.set(id, request)
      reply = { result: await answer(params, request.signal) }
    } catch (error) {
      reply = { error: errorForApp(error) }
    }
    if (this.#pending.get(id) === request) this.#pending.delete(id)
    if (!request.signal.aborted) this.#send({ jsonrpc: '2.0', id, ...reply } as JsonRpcMessage)
  }

  #notify(method: string, params: Fields): void {
    const message = { jsonrpc: '2.0', method, params } as const
    if (this.#held) this.#held.push(message)
    else this.#send(message)
  }

  #send(message: JsonRpcMessage): void {
    this.#tap.record({ direction: 'sent', message })
    this.#sandbox.post(message)
  }
}

/** A failure of the connection or of the sign-in may name the endpoint or repeat the token, so an app is told less of it. */
function errorForApp(error: unknown): Fields {
  const isServers = error instanceof ServerError && error.status !== 401 && error.status !== 403
  if (isServers || error instanceof ProtocolError) return { code: error.code, message: error.message }
  return { code: ErrorCode.InternalError, message: 'The console could not make the request.' }
}

/** A frame can post more than JSON, such as a value that holds itself. Only what JSON can say of it is kept. */
function asMessage(data: unknown): { id?: RequestId; method?: string; params?: Fields } | undefined {
  try {
    const message = readJson(writeJson(data))
    if (!isObject(message) || message.jsonrpc !== '2.0') return undefined
    const { id = '', method = '', params = {} } = message
    return ['string', 'number'].includes(typeof id) && typeof method === 'string' && isObject(params)
      ? message
      : undefined
  } catch {
    return undefined
  }
}

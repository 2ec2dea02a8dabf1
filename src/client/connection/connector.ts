import type { Connectable } from '../../protocol/connection.ts'
import { ErrorCode } from '../../protocol/errors.ts'
import type { JsonRpcNotification } from '../../protocol/messages.ts'
import { findRevision, PROTOCOL_VERSIONS, type Revision } from '../../protocol/revisions.ts'
import type { LogLevel } from '../../protocol/types.ts'
import { callListener, clientClosed, hasCode, report, ServerError } from '../errors.ts'
import type { Operation } from '../operations/operation.ts'
import type { Operations } from '../operations/operations.ts'
import type { CallOptions, Settings } from '../options.ts'
import { HttpEndpoint } from '../transports/http/endpoint.ts'
import { openHttpSse } from '../transports/http-sse.ts'
import { openLine } from '../transports/line.ts'
import { StreamableHttp } from '../transports/streamable.ts'
import { STREAM_OPEN_MS } from '../transports/transport.ts'
import { DEFAULT_LOG_LEVEL, isLessSevere, wantsLogs } from './capabilities.ts'
import { ClientConnection } from './connection.ts'
import { type Negotiation, negotiateHttp, negotiateLine, openPinned } from './negotiate.ts'

export interface ConnectorListener {
  connected(): void
  notified(notification: JsonRpcNotification): void
}

/** Keeps a client connected: opens a connection when one is needed, and another after that one has ended. */
export class Connector {
  /** The latest connection, live or not. */
  connection: ClientConnection | undefined
  isClosed = false
  readonly endpoint: HttpEndpoint | undefined
  readonly #target: HttpEndpoint | Connectable
  readonly #settings: Settings
  readonly #operations: Operations
  readonly #listener: ConnectorListener
  readonly #pinned: Revision | undefined
  readonly #unclosed = new Set<ClientConnection>()
  readonly #logging = new WeakMap<ClientConnection, { level: LogLevel; isSet: Promise<void> }>()
  #opening: { operation: Operation; connection: Promise<ClientConnection> } | undefined

  constructor(
    target: string | URL | Connectable,
    settings: Settings,
    operations: Operations,
    listener: ConnectorListener,
  ) {
    const isUrl = typeof target === 'string' || target instanceof URL
    if (!isUrl && typeof target?.connect !== 'function') {
      throw new TypeError('A client needs a target: a URL, a Registry, or stdio({ command }).')
    }
    this.#pinned = findRevision(settings.protocolVersion)
    if (settings.protocolVersion !== undefined && !this.#pinned) {
      throw new RangeError(`protocolVersion must be one of ${PROTOCOL_VERSIONS.join(', ')}, or left out.`)
    }
    this.#target = isUrl ? new HttpEndpoint(target, settings) : target
    if (this.#target instanceof HttpEndpoint) this.endpoint = this.#target
    this.#settings = settings
    this.#operations = operations
    this.#listener = listener
  }

  get live(): ClientConnection | undefined {
    return this.connection?.isLive ? this.connection : undefined
  }

  /** The live connection. Callers that find none share one handshake, and each may leave without ending it. */
  async connect(operation: Operation): Promise<ClientConnection> {
    if (this.isClosed) throw clientClosed()
    operation.throwIfFailed()
    if (this.live) return this.live
    if (!this.#opening) {
      const handshake = this.#operations.start('Connecting')
      const connection = this.#open(handshake).finally(() => {
        this.#opening = undefined
        handshake.end()
      })
      this.#opening = { operation: handshake, connection }
    }
    operation.follow(this.#opening.operation)
    const connection = await operation.wait(this.#opening.connection)
    operation.touch()
    return connection
  }

  /** The live connection, for a caller that has no operation of its own yet. */
  async connected(options?: CallOptions): Promise<ClientConnection> {
    return this.live ?? this.#operations.run('Connecting', options, (operation) => this.connect(operation))
  }

  /** A legacy server keeps one log level for the session, which is set to the lowest that any call has asked for. */
  async enableLogs(connection: ClientConnection, operation: Operation): Promise<void> {
    if (connection.revision?.modern || !connection.server.capabilities.logging) return
    const level = operation.options.logLevel ?? this.#settings.logLevel ?? DEFAULT_LOG_LEVEL
    let logging = this.#logging.get(connection)
    if (!logging || isLessSevere(level, logging.level)) {
      logging = { level, isSet: this.#setLevel(connection, level, logging?.isSet) }
      this.#logging.set(connection, logging)
    }
    await operation.wait(logging.isSet)
  }

  async close(): Promise<void> {
    this.isClosed = true
    const error = clientClosed()
    const opening = this.#opening?.connection.catch(() => {})
    this.#operations.failAll(error)
    await Promise.all([opening, ...[...this.#unclosed].map((connection) => connection.close(error))])
    this.#operations.failAll(error)
    this.endpoint?.close()
  }

  async #open(operation: Operation): Promise<ClientConnection> {
    const connection = await this.#reconnect(operation)
    const { onAsk, onSample, roots, onRequest, onLog } = this.#settings
    if (!connection.revision?.modern && (onAsk || onSample || roots || onRequest || onLog)) {
      // Calls work without the stream, and `listen()` tells why there is none.
      const listening = connection.listen().catch(() => {})
      await operation.within(STREAM_OPEN_MS, listening)
    }
    if (wantsLogs(this.#settings)) await this.enableLogs(connection, operation)
    operation.throwIfFailed()
    this.#listener.connected()
    this.connection = connection
    return connection
  }

  async #setLevel(connection: ClientConnection, level: LogLevel, earlier: Promise<void> | undefined): Promise<void> {
    await earlier
    await this.#operations
      .run('logging/setLevel', undefined, (operation) => connection.request(operation, operation.method, { level }))
      .catch((error) => {
        if (connection.isLive && !hasCode(error, ErrorCode.MethodNotFound)) report(this.#settings, error)
      })
  }

  /** A server that was legacy a moment ago is spared the probe, unless it then refuses. */
  async #reconnect(operation: Operation): Promise<ClientConnection> {
    const known = this.connection?.revision
    if (this.#pinned || !known || known.modern || !known.streamable) return this.#negotiate(operation, this.#pinned)
    return this.#negotiate(operation, known).catch((error) => {
      const isRefused = error instanceof ServerError || hasCode(error, 'http') || hasCode(error, 'unsupported-version')
      if (isRefused) return this.#negotiate(operation, undefined)
      throw error
    })
  }

  async #negotiate(operation: Operation, pinned: Revision | undefined): Promise<ClientConnection> {
    const attempts = new Set<ClientConnection>()
    const open: Negotiation['open'] = async (kind) => {
      operation.throwIfFailed()
      operation.touch()
      const target = this.#target
      const connection: ClientConnection = new ClientConnection(this.#settings, this.#operations, {
        notified: this.#listener.notified,
        ended: (reason) => {
          if (connection === this.connection) callListener(this.#settings, this.#settings.onDisconnect, reason)
        },
        closed: () => this.#unclosed.delete(connection),
      })
      this.#unclosed.add(connection)
      attempts.add(connection)
      if (!(target instanceof HttpEndpoint))
        await connection.open(operation.wait(openLine(target, connection, operation)))
      else if (kind === 'sse') await connection.open(openHttpSse(target, connection, operation))
      else await connection.open(new StreamableHttp(target, connection, this.#operations))
      return connection
    }
    const negotiation = { open, operation, operations: this.#operations, settings: this.#settings }
    try {
      const negotiate = this.endpoint ? negotiateHttp : negotiateLine
      const connection = await (pinned ? openPinned(negotiation, pinned) : negotiate(negotiation))
      attempts.delete(connection)
      return connection
    } finally {
      await Promise.all([...attempts].map((attempt) => attempt.close()))
    }
  }
}

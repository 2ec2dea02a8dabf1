// A legacy server sends its notifications unasked, on one stream. This gives them the shape of a subscription.
import type { JsonRpcNotification } from '../../protocol/messages.ts'
import { FILTERED_NOTIFICATIONS, type SubscriptionFilter } from '../../protocol/types.ts'
import type { ClientConnection, Watcher } from '../connection/connection.ts'
import { isTransient, ServerError } from '../errors.ts'
import type { Operation } from '../operations/operation.ts'
import { covers } from '../requests/cache.ts'
import { STREAM_OPEN_MS } from '../transports/transport.ts'

/** Takes what a subscription receives, on any revision. */
export interface Sink {
  notified(notification: JsonRpcNotification): void
  /** Called again after each gap. */
  established(granted: SubscriptionFilter): void
}

/** How many subscriptions want each URI, since the server keeps only one mark for the session. */
const wanted = new WeakMap<ClientConnection, Map<string, number>>()

/** Resolves when the connection ends, and rejects when the operation fails. */
export async function watchLegacy(
  connection: ClientConnection,
  operation: Operation,
  filter: SubscriptionFilter,
  sink: Sink,
): Promise<void> {
  const counts = wanted.get(connection) ?? new Map<string, number>()
  wanted.set(connection, counts)
  const uris = connection.server.capabilities.resources?.subscribe ? [...new Set(filter.resourceSubscriptions)] : []
  for (const uri of uris) counts.set(uri, (counts.get(uri) ?? 0) + 1)

  let granted: SubscriptionFilter | undefined
  let watcher!: Watcher
  const over = new Promise<void>((ended, failed) => {
    watcher = {
      notified: (notification) => passes(filter, notification) && sink.notified(notification),
      resumed: () => granted && sink.established(granted),
      ended,
      failed,
    }
  })
  over.catch(() => {})
  const unwatch = connection.watch(watcher)
  try {
    const listening = connection.listen()
    const isOpen = await operation.within(STREAM_OPEN_MS, listening)
    // Whatever happens until a slow stream opens is a gap like any other.
    if (isOpen === undefined) listening.then((has) => has && watcher.resumed(), watcher.failed)
    const hasStream = isOpen ?? true
    const accepted: string[] = []
    for (const uri of hasStream ? uris : []) if (await subscribe(connection, operation, uri)) accepted.push(uri)
    if (!connection.isLive) return
    granted = hasStream ? grant(connection, filter, accepted) : {}
    operation.hold()
    sink.established(granted)
    await operation.wait(over)
  } finally {
    unwatch()
    for (const uri of uris) {
      const left = (counts.get(uri) as number) - 1
      if (left > 0) counts.set(uri, left)
      // If this fails, the server only sends updates that nobody reads.
      else if (counts.delete(uri) && connection.isLive)
        connection.requestAlone('resources/unsubscribe', { uri }).catch(() => {})
    }
  }
}

/** A URI that the server will not watch is left out of what is granted, as on the modern revision. */
async function subscribe(connection: ClientConnection, operation: Operation, uri: string): Promise<boolean> {
  try {
    await connection.request(operation, 'resources/subscribe', { uri })
    operation.touch()
    return true
  } catch (error) {
    if (error instanceof ServerError && error.status === undefined && !isTransient(error)) return false
    throw error
  }
}

function grant({ server }: ClientConnection, filter: SubscriptionFilter, uris: string[]): SubscriptionFilter {
  const { toolsListChanged, promptsListChanged, resourcesListChanged, resourceSubscriptions, ...granted } = filter
  const { tools, prompts, resources } = server.capabilities
  if (toolsListChanged && tools?.listChanged) granted.toolsListChanged = true
  if (promptsListChanged && prompts?.listChanged) granted.promptsListChanged = true
  if (resourcesListChanged && resources?.listChanged) granted.resourcesListChanged = true
  if (resourceSubscriptions && uris.length > 0) granted.resourceSubscriptions = uris
  return granted
}

function passes(filter: SubscriptionFilter, { method, params }: JsonRpcNotification): boolean {
  if (method === FILTERED_NOTIFICATIONS.resourceSubscriptions) {
    return filter.resourceSubscriptions?.some((uri) => covers(uri, params?.uri)) ?? false
  }
  const [field] = Object.entries(FILTERED_NOTIFICATIONS).find(([, known]) => known === method) ?? []
  if (field) return Boolean(filter[field])
  if (method in filter) return Boolean(filter[method])
  // Which notifications a field asks for, unless it is named after one, is known only to its extension.
  return Object.keys(filter).some((name) => filter[name] && !name.includes('/') && !(name in FILTERED_NOTIFICATIONS))
}

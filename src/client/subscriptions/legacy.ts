// A legacy server sends its notifications unasked, on one stream. This gives them the shape of a subscription.
import type { JsonRpcNotification } from '../../protocol/messages.ts'
import { FILTERED_NOTIFICATIONS, type SubscriptionFilter } from '../../protocol/types.ts'
import type { Link, Watcher } from '../connection/connection.ts'
import { isTransient, ServerError } from '../errors.ts'
import { BACKGROUND, type Call } from '../operations/operation.ts'
import { covers } from '../requests/cache.ts'
import { STREAM_OPEN_MS } from '../requests/dispatcher.ts'

export interface Sink {
  notified(notification: JsonRpcNotification): void
  /** Called again after each gap. */
  established(granted: SubscriptionFilter): void
}

/** How many subscriptions want each URI, since the server keeps only one mark for the session. */
const wanted = new WeakMap<Link, Map<string, number>>()

/** Resolves when the link ends, and rejects when the call does. */
export async function watchLegacy(link: Link, call: Call, filter: SubscriptionFilter, sink: Sink): Promise<void> {
  const counts = wanted.get(link) ?? new Map<string, number>()
  wanted.set(link, counts)
  const uris = link.server.capabilities.resources?.subscribe ? [...new Set(filter.resourceSubscriptions)] : []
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
  link.watchers.add(watcher)
  try {
    const listening = Promise.resolve(link.transport.listen())
    const isOpen = await call.within(STREAM_OPEN_MS, listening)
    // Whatever happens until a slow stream opens is a gap like any other.
    if (isOpen === undefined) listening.then((has) => has && watcher.resumed(), watcher.failed)
    const hasStream = isOpen ?? true
    const accepted: string[] = []
    for (const uri of hasStream ? uris : []) if (await subscribe(link, call, uri)) accepted.push(uri)
    if (!link.isLive) return
    granted = hasStream ? grant(link, filter, accepted) : {}
    call.hold()
    sink.established(granted)
    await call.wait(over)
  } finally {
    link.watchers.delete(watcher)
    for (const uri of uris) {
      const left = (counts.get(uri) as number) - 1
      if (left > 0) counts.set(uri, left)
      else if (counts.delete(uri) && link.isLive) unsubscribe(link, uri)
    }
  }
}

/** A URI that the server will not watch is left out of what is granted, as on the modern revision. */
async function subscribe(link: Link, call: Call, uri: string): Promise<boolean> {
  try {
    await link.request(call, 'resources/subscribe', { uri })
    call.touch()
    return true
  } catch (error) {
    if (error instanceof ServerError && error.status === undefined && !isTransient(error)) return false
    throw error
  }
}

/** If this fails, the server only sends updates that nobody reads. */
function unsubscribe(link: Link, uri: string): void {
  link.context.calls
    .run('resources/unsubscribe', BACKGROUND, (call) => link.request(call, call.method, { uri }))
    .catch(() => {})
}

function grant({ server }: Link, filter: SubscriptionFilter, uris: string[]): SubscriptionFilter {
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

import {
  allPages,
  type CallOptions,
  type Client,
  ClientError,
  type ClientExtension,
  type Fields,
  mirroredParams,
} from '../../../index.ts'
import { EVENTS, type EventDescriptor, isFields } from '../wire.ts'

/** For each client, what ends its subscriptions when it closes. */
const closeListeners = new WeakMap<object, Set<() => void>>()

/** For a client's `extensions`: lets `listEvents` and `followEvents` use it. */
export function eventsClient(): ClientExtension {
  return {
    id: EVENTS,
    modernOnly: true,
    nameParams: {
      'events/poll': 'name',
      'events/stream': 'name',
      'events/subscribe': 'name',
      'events/unsubscribe': 'name',
    },
    close(client) {
      for (const listener of closeListeners.get(client) ?? []) listener()
    },
  }
}

/** Calls the listener when the client closes. Gives the function that removes it. */
export function onClientClose(client: Client, listener: () => void): () => void {
  const listeners = closeListeners.get(client) ?? new Set()
  closeListeners.set(client, listeners.add(listener))
  return () => listeners.delete(listener)
}

export function request(client: Client, method: string, params: Fields, options?: CallOptions): Promise<Fields> {
  return client.request(method, params, { ...options, needs: { id: EVENTS, name: 'eventsClient()' } })
}

/** A server's event types. There are none if it lacks the extension. A type that could not be followed is left out. */
export async function listEvents<Server>(given: Client<Server>, options?: CallOptions): Promise<EventDescriptor[]> {
  const client = given as Client
  await client.initialize({ signal: options?.signal })
  if (!client.capabilities.extensions?.[EVENTS]) return []
  const page = (params: Fields, using: CallOptions): Promise<Fields> => request(client, 'events/list', params, using)
  const { events } = await allPages('events/list', 'events', page, options)
  return (events as EventDescriptor[]).filter(isUsable)
}

function isUsable({ name, delivery, inputSchema }: EventDescriptor): boolean {
  if (typeof name !== 'string' || !Array.isArray(delivery) || !isFields(inputSchema)) return false
  try {
    return Boolean(mirroredParams(inputSchema))
  } catch {
    return false
  }
}

export function invalidResponse(message: string): ClientError {
  return new ClientError('invalid-response', message)
}

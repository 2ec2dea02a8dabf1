import { ClientError, invalidResponse, sessionLost } from '../errors.ts'
import type { Operation } from '../operations/operation.ts'
import { isEventStream, isOk, readRefusal } from './http/bodies.ts'
import type { HttpEndpoint } from './http/endpoint.ts'
import { readEvents } from './http/events.ts'
import type { Inbox, Transport } from './transport.ts'

/** How long the stream may take to name where to post. A Streamable HTTP server's stream never does. */
const ANNOUNCE_MS = 5000

/** The transport of 2024-11-05: one GET stream carries all that the server says, and names where to post. */
export async function openHttpSse(endpoint: HttpEndpoint, inbox: Inbox, operation: Operation): Promise<Transport> {
  const headers = { ...endpoint.headers, accept: 'text/event-stream' }
  const request = { url: endpoint.url, method: 'GET', headers, body: undefined, repeatable: true }
  const stream = await operation.wait(endpoint.send(request, operation, inbox.revision))
  let url: URL
  try {
    if (!isOk(stream)) throw (await readRefusal(stream, endpoint, operation)).error
    if (!isEventStream(stream)) {
      const { status } = stream
      throw new ClientError('invalid-response', `${endpoint.name} answered GET with no event stream.`, { status })
    }
    const announced = new Promise<string>((resolve, reject) => {
      readEvents(
        stream,
        inbox.messageBytes,
        {},
        {
          event: (data, type) => (type === 'endpoint' ? resolve(data) : type === 'message' && inbox.receive(data)),
          oversized: (id) => inbox.oversized(id),
        },
      ).then(() => {
        const error = new ClientError('closed', `${endpoint.name} ended its event stream.`)
        reject(error)
        inbox.close(error)
      }, reject)
    })
    const named = await operation.within(ANNOUNCE_MS, announced)
    if (named === undefined) {
      throw new ClientError('invalid-response', `${endpoint.name} opened a stream, but named no endpoint.`, {
        status: 200,
      })
    }
    url = postUrl(named, endpoint)
  } catch (error) {
    stream.drop()
    throw error
  }

  const post = async (body: string, sender: Operation): Promise<void> => {
    const headers: Record<string, string> = { ...endpoint.headers, 'content-type': 'application/json' }
    if (inbox.revision?.versionHeader) headers['mcp-protocol-version'] = inbox.revision.version
    const response = await endpoint.send(
      { url, method: 'POST', headers, body, repeatable: false },
      sender,
      inbox.revision,
    )
    if (isOk(response)) return response.drop()
    const { error } = await readRefusal(response, endpoint, sender)
    if (response.status !== 404) throw error
    const lost = sessionLost(error)
    inbox.retire(lost)
    throw lost
  }

  return {
    isHttp: true,
    perRequest: false,
    request: (request) => void post(request.text, request.operation).catch((error) => request.fail(error)),
    post,
    listen: () => true,
    close: () => stream.drop(),
  }
}

function postUrl(announced: string, endpoint: HttpEndpoint): URL {
  const url = URL.canParse(announced, endpoint.url) ? new URL(announced, endpoint.url) : undefined
  if (url?.origin === endpoint.url.origin) return url
  throw invalidResponse(
    `${endpoint.name} named an endpoint outside its origin. Messages and credentials stay within it.`,
  )
}

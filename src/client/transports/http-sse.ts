import { ClientError, invalidResponse } from '../errors.ts'
import type { Call } from '../operations/operation.ts'
import { isEventStream, isOk, readRefusal } from './http/bodies.ts'
import type { Requester } from './http/endpoint.ts'
import { readEvents } from './http/events.ts'
import type { Inbox, Transport } from './transport.ts'

/** The transport of 2024-11-05: one GET stream carries all that the server says, and names where to post. */
export async function openHttpSse(http: Requester, inbox: Inbox, call: Call): Promise<Transport> {
  const headers = { ...http.headers, accept: 'text/event-stream' }
  const request = { url: http.url, method: 'GET', headers, body: undefined, repeatable: true }
  const stream = await call.wait(http.send(request, call, inbox.revision))
  let url: URL
  try {
    if (!isOk(stream)) throw (await readRefusal(stream, http, call)).error
    if (!isEventStream(stream)) {
      const { status } = stream
      throw new ClientError('invalid-response', `${http.name} answered GET with no event stream.`, { status })
    }
    const endpoint = new Promise<string>((resolve, reject) => {
      readEvents(
        stream,
        inbox.messageBytes,
        {},
        {
          event: (data, type) => (type === 'endpoint' ? resolve(data) : type === 'message' && inbox.receive(data)),
          oversized: (id) => inbox.oversized(id),
        },
      ).then(() => {
        const error = new ClientError('closed', `${http.name} ended its event stream.`)
        reject(error)
        inbox.closed(error)
      }, reject)
    })
    url = endpointUrl(await call.wait(endpoint), http)
  } catch (error) {
    stream.drop()
    throw error
  }

  const post = async (body: string, sender: Call): Promise<void> => {
    const headers: Record<string, string> = { ...http.headers, 'content-type': 'application/json' }
    if (inbox.revision?.versionHeader) headers['mcp-protocol-version'] = inbox.revision.version
    const response = await http.send({ url, method: 'POST', headers, body, repeatable: false }, sender, inbox.revision)
    if (isOk(response)) return response.drop()
    const { error } = await readRefusal(response, http, sender)
    if (response.status !== 404) throw error
    inbox.retire()
    throw new ClientError('session-lost', `${http.name} no longer knows the session.`, { cause: error, status: 404 })
  }

  return {
    perRequest: false,
    request: (outgoing) => void post(outgoing.text, outgoing.call).catch((error) => outgoing.fail(error)),
    post,
    listen: () => true,
    close: () => stream.drop(),
  }
}

function endpointUrl(endpoint: string, http: Requester): URL {
  const url = URL.canParse(endpoint, http.url) ? new URL(endpoint, http.url) : undefined
  if (url?.origin === http.url.origin) return url
  throw invalidResponse(`${http.name} named an endpoint outside its origin. Messages and credentials stay within it.`)
}

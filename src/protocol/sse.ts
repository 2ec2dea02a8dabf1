/** A comment: it carries nothing, and keeps proxies from closing a quiet stream. */
export const KEEP_ALIVE = ':\n\n'

/** One JSON-RPC message as a server-sent event. JSON text has no line breaks, so it fits one `data` line. */
export function messageEvent(json: string, id?: string): string {
  return id === undefined ? `event: message\ndata: ${json}\n\n` : `id: ${id}\nevent: message\ndata: ${json}\n\n`
}

/** Gives the client an id to resume from, and how long to wait first, before there is any message. */
export function primingEvent(id: string, retryMs: number): string {
  return `id: ${id}\nretry: ${retryMs}\ndata: \n\n`
}

/** Tells the client how long to wait before it reconnects. With no data, this is no event. */
export function retryField(retryMs: number): string {
  return `retry: ${retryMs}\n\n`
}

/** Tells an HTTP+SSE client where to post its messages. */
export function endpointEvent(uri: string): string {
  return `event: endpoint\ndata: ${uri}\n\n`
}

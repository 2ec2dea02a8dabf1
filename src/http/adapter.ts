// All that the HTTP rules need from a runtime. node:http and fetch each implement it directly.

export type HttpHeaders = Record<string, string | string[]>

/** Node joins the headers and a text body into one string. Past this size, an adapter spares it that copy. */
export const LARGE_BODY = 131_072

/** A request up to its body. */
export interface HttpHead {
  readonly method: string
  /** The path and query. */
  readonly target: string
  readonly remoteAddress: string | undefined
  /** Takes the name in lower case. */
  header(name: string): string | undefined
}

/** Takes a request's body as it arrives. */
export interface BodySink {
  /** False means that the request was refused, and the rest of the body is not wanted. */
  chunk(bytes: Uint8Array): boolean
  end(): void
  /** A framework has read the body already: this is its text, or the value parsed from it. */
  whole(body: unknown): void
  /** The client went away before the end. */
  abort(): void
}

/** A response body that stays open. */
export interface HttpStream {
  /** Bytes written that the client has not taken yet. */
  readonly buffered: number
  /** The client has hung up. */
  readonly gone: boolean
  write(text: string): void
  /** Resolves when the client has caught up, or has gone. */
  drained(): Promise<void>
  end(text?: string): void
  /** Drops the connection, and whatever is buffered. */
  destroy(): void
}

/** One request and the way to its response: either `respond` or `stream`, once. */
export interface HttpAdapter extends HttpHead {
  /** The address at the other end of the socket, which no header can change. */
  readonly socketAddress: string | undefined
  allHeaders(): [string, string][]
  /** `length` is what the request states; NaN if it states none. */
  read(sink: BodySink, length: number): void
  respond(status: number, headers: HttpHeaders, body?: string): void
  /** After the response has ended: calls the listener once the client has all of it, or has gone. Left out where a runtime does not tell. */
  onFlushed?(listener: () => void): void
  stream(headers: HttpHeaders): HttpStream
  /** Calls the listener, in a later turn, if the client goes before the response has ended or has gone already. */
  onHangUp(listener: () => void): void
}

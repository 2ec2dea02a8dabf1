/** A request for an `HttpSender`. */
export interface HttpRequest {
  url: URL
  method: string
  /** By names in lower case. */
  headers: Record<string, string>
  body: string | Uint8Array<ArrayBuffer> | undefined
  /** Running it twice does no harm. */
  repeatable: boolean
}

/** A response whose head has come. Its body must be read or dropped. */
export interface HttpResponse {
  readonly status: number
  header(name: string): string | undefined
  /** Hands over the body piece by piece. Rejects if it is cut short, or with what `take` throws. */
  read(take: (chunk: Uint8Array) => void): Promise<void>
  /** Gives up the body, read or not. */
  drop(): void
}

/** The owner of a request, whom the sender tells how to drop it. This is cheaper than an `AbortSignal` for each. */
export interface Droppable {
  readonly failed: boolean
  onHangUp(hangUp: () => void): void
}

/** The least that the client needs of HTTP. It follows no redirect. */
export interface HttpSender {
  send(request: HttpRequest, owner: Droppable): Promise<HttpResponse>
  close(): void
}

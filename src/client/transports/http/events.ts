import { exceedsBytes, ID_WINDOW, sniffId } from '../../../protocol/json.ts'
import type { RequestId } from '../../../protocol/messages.ts'
import type { HttpResponse } from './sender.ts'

/** Room for an event's other fields, beside its data. */
const FIELDS_CHARS = 1024

/** Where a stream has got to, kept across its connections. */
export interface Position {
  lastEventId?: string
  retryMs?: number
}

export interface EventListener {
  event(data: string, type: string): void
  /** An event went past the limit while it was still arriving. */
  overflowing?(): void
  /** An event past the limit has ended, and was dropped. Its id is given where either end of it showed one. */
  oversized(id: RequestId | undefined): void
}

let parsers: typeof import('eventsource-parser') | undefined

/** Reads server-sent events until the stream ends. A cut counts as an end, since either may be resumed. */
export async function readEvents(
  response: HttpResponse,
  limit: number,
  position: Position,
  listener: EventListener,
): Promise<void> {
  parsers ??= await import('eventsource-parser')
  const decoder = new TextDecoder()
  let buffered = 0
  let isCutting = false
  /** The two ends of an event that is being dropped. */
  let ends: string | undefined

  const parser = parsers.createParser({
    onEvent({ id, event = 'message', data }): void {
      buffered = 0
      if (id !== undefined) position.lastEventId = id || undefined
      if (!isCutting && ends === undefined && !exceedsBytes(data, limit)) {
        if (data.trim() !== '') listener.event(data, event)
        return
      }
      const text = (ends ?? '') + data
      ends = isCutting ? text.slice(0, ID_WINDOW) + text.slice(-ID_WINDOW) : undefined
      if (!isCutting) listener.oversized(sniffId(text))
    },
    onRetry(ms): void {
      position.retryMs = ms
    },
  })

  const take = (chunk: Uint8Array): void => {
    const text = decoder.decode(chunk, { stream: true })
    buffered = text.endsWith('\n\n') || text.endsWith('\n\r\n') ? 0 : buffered + text.length
    parser.feed(text)
    if (buffered <= limit + FIELDS_CHARS) return
    // The parser's own limit would end the stream, which other calls may share. So the event is ended early, which
    // empties the parser, and its rest is read as a new one.
    buffered = 0
    isCutting = true
    parser.feed('\n\n')
    isCutting = false
    parser.feed(`data:${/[\r\n]/.test(text.slice(-1)) ? text.slice(-1) : ''}`)
    listener.overflowing?.()
  }
  await response.read(take).catch(() => {})
}

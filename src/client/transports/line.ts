import type { Connectable } from '../../protocol/connection.ts'
import { exceedsBytes, sniffId } from '../../protocol/json.ts'
import { ClientError } from '../errors.ts'
import type { Operation } from '../operations/operation.ts'
import type { Inbox, Transport } from './transport.ts'

/** Reaches a server over one two-way line: a child process, or a registry in this one. */
export async function openLine(target: Connectable, inbox: Inbox, operation: Operation): Promise<Transport> {
  const { messageBytes } = inbox
  const connection = await target.connect({
    messageBytes,
    message: (text) => (exceedsBytes(text, messageBytes) ? inbox.oversized(sniffId(text)) : void inbox.receive(text)),
    oversized: (id) => inbox.oversized(id),
    closed: (cause) =>
      inbox.close(new ClientError('closed', cause?.message ?? 'The server closed the connection.', { cause })),
  })
  if (operation.failed) await connection.close()
  operation.throwIfFailed()
  return {
    isHttp: false,
    perRequest: false,
    request: ({ text }) => connection.send(text),
    post: (text) => connection.send(text),
    listen: () => true,
    close: () => connection.close(),
  }
}

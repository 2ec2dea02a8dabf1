import type { JsonRpcNotification } from '../../protocol/messages.ts'
import { type LogMessage, META, type Progress, RELATED_REQUEST } from '../../protocol/types.ts'
import { callListener } from '../errors.ts'
import type { Settings } from '../options.ts'
import type { OutgoingRequest } from '../transports/transport.ts'
import { isLessSevere } from './capabilities.ts'
import { metaOf, paramsWithout } from './messages.ts'
import { type PendingRequests, sharedOption } from './pending-requests.ts'

/** Who takes the notifications of one connection. */
export interface Recipients {
  readonly settings: Settings
  readonly pending: PendingRequests
  /** The server no longer wants the answer to a request of its own. */
  withdrawn(id: unknown): void
  /** Takes what is neither progress, a log nor a cancellation, such as the change of a list. */
  announced(notification: JsonRpcNotification): void
}

/** Hands a notification to the call that it concerns. `origin` is the request on whose own stream it came. */
export function routeNotification(
  message: JsonRpcNotification,
  origin: OutgoingRequest | undefined,
  { settings, pending, withdrawn, announced }: Recipients,
): void {
  const params = paramsWithout(message, RELATED_REQUEST)
  if (message.method === 'notifications/progress') {
    const { progressToken, ...progress } = params
    const operation = pending.get(progressToken)?.operation
    operation?.touch()
    callListener(settings, operation?.options.onProgress, progress as unknown as Progress)
  } else if (message.method === 'notifications/message') {
    const log = params as unknown as LogMessage
    const candidates = pending.candidatesFor(message, origin)
    // A legacy session has one level, which another call may have lowered.
    if (isLessSevere(log.level, sharedOption(candidates, 'logLevel') ?? settings.logLevel)) return
    callListener(settings, sharedOption(candidates, 'onLog') ?? settings.onLog, log)
  } else if (message.method === 'notifications/cancelled') {
    withdrawn(params.requestId)
    const subscription = pending.get(params.requestId)
    if (!subscription?.subscriber) return
    subscription.succeed({})
    subscription.operation.hangUp()
  } else {
    announced(message)
    pending.get(origin?.id ?? metaOf(message)[META.subscriptionId])?.subscriber?.(message)
  }
}

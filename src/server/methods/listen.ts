import { invalidParams, ProtocolError } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import { FILTERED_NOTIFICATIONS, type Fields, type SubscriptionFilter } from '../../protocol/types.ts'
import { attempt } from '../../runtime/awaitable.ts'
import { subscribeTo } from '../catalog/operations.ts'
import type { Pipeline } from '../catalog/pipeline.ts'
import type { Capability } from '../catalog/provider.ts'
import { NotFound, type Report } from '../errors.ts'
import type { FilterField } from '../extensions/installed.ts'
import { interestIn, RESOURCE_UPDATED } from '../notifications/notice.ts'
import { checkStreamable, streamResult } from '../notifications/request-stream.ts'
import { checkSubscriptions, Subscription, type SubscriptionServices } from '../notifications/subscription.ts'
import { Unsubscribing } from '../notifications/unsubscribing.ts'
import type { Method } from '../request/method.ts'
import type { ScopedExchange } from '../scope.ts'
import type { Callers } from '../sessions/callers.ts'

export interface ListenOptions extends SubscriptionServices {
  readonly provider: Pipeline
  readonly callers: Callers
  readonly notifies: boolean
  readonly report: Report
  /** `limits.subscriptions`. */
  readonly mostKeys: number
  /** The field of a filter that an extension adds, if the caller may see it. */
  extensionField(name: string, ex: ScopedExchange): FilterField | undefined
}

const LISTS = new Map<string, Capability>([
  ['toolsListChanged', 'tools'],
  ['promptsListChanged', 'prompts'],
  ['resourcesListChanged', 'resources'],
])

export function listenMethod(options: ListenOptions): Method {
  const { provider, listeners, callers, notifies } = options

  /** A resource that is unknown, or whose provider fails, is left out, and costs the listener nothing else. */
  async function watchable(uris: string[], ex: ScopedExchange): Promise<string[]> {
    const leaveOut = (error: unknown): false => {
      if (error instanceof ProtocolError && (error.status ?? 200) < 500) throw error
      if (!(error instanceof NotFound)) ex.report(error)
      return false
    }
    const refused = await Promise.all(
      uris.map((uri) => attempt<unknown>(() => subscribeTo(provider, uri, ex), leaveOut)),
    )
    return uris.filter((_, place) => refused[place] !== false)
  }

  function fieldOf(name: string, ex: ScopedExchange): FilterField | undefined {
    if (name === 'resourceSubscriptions') return { method: RESOURCE_UPDATED, grant: (uris) => watchable(uris, ex) }
    return LISTS.has(name)
      ? { method: FILTERED_NOTIFICATIONS[name as 'toolsListChanged'] }
      : options.extensionField(name, ex)
  }

  async function grant(
    filter: Fields,
    ex: ScopedExchange,
  ): Promise<{ granted: SubscriptionFilter; interests: string[] }> {
    const granted: SubscriptionFilter = {}
    const interests: string[] = []
    for (const [name, wanted] of Object.entries(filter)) {
      const field = wanted ? fieldOf(name, ex) : undefined
      if (!field) continue
      if (!field.grant) {
        if (wanted !== true) throw invalidParams(`params.notifications.${name} must be a boolean.`)
        // A list that the server lacks is not acknowledged, though the listener does hear if it gets its first item.
        const list = LISTS.get(name)
        if (!list || provider.offers(list)) granted[name] = true
        interests.push(field.method)
        continue
      }
      if (!Array.isArray(wanted) || !wanted.every((key) => typeof key === 'string')) {
        throw invalidParams(`params.notifications.${name} must be a list of strings.`)
      }
      checkSubscriptions(wanted, options.mostKeys)
      const keys = await field.grant([...new Set(wanted)])
      granted[name] = keys
      for (const key of keys) interests.push(interestIn(field.method, key))
    }
    return { granted, interests }
  }

  return {
    era: 'modern',
    runsAuthorCode: () => provider.isDynamic,
    async run({ notifications: filter }, ex, request) {
      const { id, responder, rateKey, client } = request
      if (!isObject(filter)) throw invalidParams('params.notifications must be an object.')
      checkStreamable(id, responder)
      const unsubscribing = new Unsubscribing(request, options.report)
      const { granted, interests } = await grant(notifies ? filter : {}, ex)
      if (interests.length > 0) await listeners.follow()
      const { principal, connectionId } = client.origin
      const who = { principal, connectionId, tenant: callers.tenantOf(principal), holder: rateKey, interests }
      return streamResult(id, ex.report, (responder) => {
        try {
          const subscription = new Subscription(options, id, who, responder, unsubscribing)
          subscription.send({ method: 'notifications/subscriptions/acknowledged', params: { notifications: granted } })
          if (!notifies) subscription.stop()
        } catch (error) {
          unsubscribing.end()
          throw error
        }
      })
    },
  }
}

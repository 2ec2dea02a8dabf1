import { invalidParams, invalidRequest } from '../../protocol/errors.ts'
import { encodeError, encodeResult, isObject, type RequestId } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { FILTERED_NOTIFICATIONS, type Fields, META, type SubscriptionFilter } from '../../protocol/types.ts'
import type { Call } from '../call.ts'
import { requireScopes } from '../catalog/catalog.ts'
import type { Core } from '../core.ts'
import type { Method } from '../methods/method.ts'
import { toProtocolError } from '../outcome.ts'
import type { Reply, Work } from '../reply.ts'
import { membersOf } from '../serialized.ts'
import { type Change, interestIn, type Listener, RESOURCE_UPDATED, watchesTooMuch } from './changes.ts'
import { Lease } from './lease.ts'

/** What one field of a filter asks for. With `grant` the field is a list of keys; without, a boolean. */
export interface FilterField {
  readonly method: string
  grant?(keys: string[], call: Call): string[] | PromiseLike<string[]>
}

const FIELDS = new Map<string, FilterField>(
  Object.entries(FILTERED_NOTIFICATIONS).map(([field, method]) => [
    field,
    { method, grant: method === RESOURCE_UPDATED ? watchableResources : undefined },
  ]),
)

function watchableResources(uris: string[], { core, principal }: Call): string[] {
  return uris.filter((uri) => {
    const found = core.catalog.findResource(uri, principal)
    if (found) requireScopes(found.item.options, principal)
    return found
  })
}

export const listen: Method = {
  era: 'modern',
  builtIn: true,
  async run({ notifications: filter }, call) {
    const { core, id, principal } = call
    if (!isObject(filter)) throw invalidParams('params.notifications must be an object.')
    if (String(id).length > LONGEST_KEY) {
      throw invalidRequest(`Every notification repeats this request's id, so keep it within ${LONGEST_KEY} characters.`)
    }
    if (call.reply?.streams === false) throw invalidRequest('To listen, accept text/event-stream.', 406)
    const { granted, interests } = await grant(core.notifies ? filter : {}, call)
    if (interests.length > 0) await core.changes.follow()
    call.takeOver = (reply) => {
      try {
        if (!core.changes.hasRoomFor(interests)) throw watchesTooMuch()
        const subscription = new Subscription(core, id, principal, interests, reply)
        subscription.deliver({ method: 'notifications/subscriptions/acknowledged', params: { notifications: granted } })
        if (!core.notifies) subscription.stop()
      } catch (thrown) {
        const error = toProtocolError(thrown, core)
        reply.end(encodeError(id, error), error)
      }
    }
    return {}
  },
}

async function grant(filter: Fields, call: Call): Promise<{ granted: SubscriptionFilter; interests: string[] }> {
  const { extensions, limits } = call.core
  const granted: SubscriptionFilter = {}
  const interests: string[] = []
  for (const [name, wanted] of Object.entries(filter)) {
    const field = FIELDS.get(name) ?? extensions.filterField(name, call)
    if (!field || !wanted) continue
    if (!field.grant) {
      if (wanted !== true) throw invalidParams(`params.notifications.${name} must be a boolean.`)
      granted[name] = true
      interests.push(field.method)
      continue
    }
    if (!Array.isArray(wanted) || !wanted.every((key) => typeof key === 'string')) {
      throw invalidParams(`params.notifications.${name} must be a list of strings.`)
    }
    checkSubscriptions(wanted, limits.subscriptions)
    const keys = await field.grant([...new Set(wanted)], call)
    granted[name] = keys
    for (const key of keys) interests.push(interestIn(field.method, key))
  }
  return { granted, interests }
}

const LONGEST_KEY = 2048

/** Subscriptions are held for as long as their stream or session, so their number and length are both bounded. */
export function checkSubscriptions(keys: readonly string[], limit: number): void {
  if (keys.length > limit) throw invalidParams(`That is more than limits.subscriptions (${limit}) to watch.`)
  if (keys.some((key) => key.length > LONGEST_KEY)) {
    throw invalidParams(`A URI or id longer than ${LONGEST_KEY} characters cannot be watched.`)
  }
}

let last: { change: Change; text: string } | undefined

/** A change as a notification, up to the subscription's id. It is made once, for all the listeners in a row. */
function openNotification(change: Change): string {
  if (last?.change !== change) {
    const { method, params = {} } = change
    const { _meta } = params
    const members = membersOf(_meta === undefined ? params : { ...params, _meta: undefined })
    const meta = isObject(_meta) ? membersOf({ ..._meta, [META.subscriptionId]: undefined }) : ''
    const open = `${members}${members && ','}"_meta":{${meta}${meta && ','}"${META.subscriptionId}":`
    last = { change, text: `{"jsonrpc":"2.0","method":${JSON.stringify(method)},"params":{${open}` }
  }
  return last.text
}

/** An open `subscriptions/listen`. It keeps nothing of the request but its id, since thousands may sit idle. */
class Subscription implements Listener, Work {
  readonly id: RequestId
  readonly principal: Principal | undefined
  readonly namespace: string | undefined
  readonly interests: readonly string[]
  readonly #core: Core
  readonly #reply: Reply
  readonly #lease: Lease
  readonly #untrack: () => void

  constructor(core: Core, id: RequestId, principal: Principal | undefined, interests: string[], reply: Reply) {
    this.id = id
    this.principal = principal
    this.namespace = core.namespaceOf(principal)
    this.interests = interests
    this.#core = core
    this.#reply = reply
    this.#lease = new Lease(core, principal, this)
    this.#untrack = reply.track(this)
    core.changes.add(this)
  }

  get endless(): boolean {
    return true
  }

  deliver(change: Change): void {
    this.#reply.send(`${openNotification(change)}${JSON.stringify(this.id)}}}}`)
  }

  cancel(): void {
    this.#end(undefined)
  }

  stop(): void {
    const _meta = { [META.subscriptionId]: this.id, [META.serverInfo]: JSON.parse(this.#core.signature) }
    this.#end(encodeResult(this.id, JSON.stringify({ resultType: 'complete', _meta })))
  }

  #end(text: string | undefined): void {
    if (!this.#lease.release()) return
    this.#core.changes.remove(this)
    this.#untrack()
    this.#reply.end(text)
  }
}

import { FILTERED_NOTIFICATIONS, type Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen, attempt } from '../../runtime/awaitable.ts'
import type { Core } from '../core.ts'
import { validOutput } from '../methods/tools.ts'
import { inBackground } from '../shared-state.ts'
import { type Audience, type Change, RESOURCE_UPDATED } from './changes.ts'

/**
 * Tells listeners on every worker that something has changed. Each promise resolves once the hub has the news, and
 * need not be awaited: a failure goes to `onError`.
 */
export class Notifier {
  readonly #core: Core
  readonly #audience: Audience | undefined

  constructor(core: Core, audience?: Audience) {
    this.#core = core
    this.#audience = audience
  }

  resourceUpdated(uri: string, to?: Audience): Promise<void> {
    if (typeof uri !== 'string') throw new TypeError("resourceUpdated takes the resource's URI as a string.")
    return this.#publish({ method: RESOURCE_UPDATED, key: uri, params: { uri } }, to)
  }

  toolsListChanged(to?: Audience): Promise<void> {
    return this.#publish({ method: FILTERED_NOTIFICATIONS.toolsListChanged }, to)
  }

  promptsListChanged(to?: Audience): Promise<void> {
    return this.#publish({ method: FILTERED_NOTIFICATIONS.promptsListChanged }, to)
  }

  resourcesListChanged(to?: Audience): Promise<void> {
    return this.#publish({ method: FILTERED_NOTIFICATIONS.resourcesListChanged }, to)
  }

  /** Sends a notification that an extension declares. */
  send(method: string, params: Fields = {}, to?: Audience): Promise<void> {
    const change = attempt(
      () => this.#declared(method, params),
      (error) => {
        this.#core.report(error, method)
        return Promise.reject(error)
      },
    )
    return this.#publish(change, to)
  }

  #declared(method: string, params: Fields): Awaitable<Change> {
    const declared = this.#core.extensions.notifications.get(method)
    if (!declared) throw new TypeError(`No extension declares the notification "${method}".`)
    const { keyParam } = declared.options
    const valid = declared.params ? validOutput(declared.params, params, `notification "${method}"`) : params
    return andThen(valid, (sent) => ({ method, params: sent as Fields, key: keyParam && String(params[keyParam]) }))
  }

  #publish(change: Awaitable<Change>, to: Audience | undefined): Promise<void> {
    if (to && 'caller' in to && typeof to.caller !== 'string') throw new TypeError('"caller" must be an ex.caller.')
    // `{ namespace: user.tenant }` for a user with none must not become a broadcast.
    const namespace = to && 'namespace' in to ? (to.namespace ?? null) : this.#audience?.namespace
    const publish = ({ method, key, params }: Change): Awaitable<void> =>
      this.#core.changes.publish({ method, key, params, namespace, caller: to?.caller })
    const sent = (async () => andThen(change, publish))()
    inBackground(() => sent)
    return sent
  }
}

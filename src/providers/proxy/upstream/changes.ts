import type { Client, Kind, Subscription, SubscriptionFilter } from '../../../index.ts'

const KINDS_OF: Record<string, readonly Kind[] | undefined> = {
  'notifications/tools/list_changed': ['tool'],
  'notifications/prompts/list_changed': ['prompt'],
  'notifications/resources/list_changed': ['resource', 'template'],
}

export interface ChangeListener {
  listsChanged(kinds: readonly Kind[]): void
  resourceChanged(uri: string): void
  failed(error: unknown): void
}

/** Listens to an upstream for changes. The client opens a lost stream again, and then tells of all that it covers. */
export class Changes {
  readonly #client: Client
  readonly #listener: ChangeListener
  readonly #resources = new Map<string, { subscription: Subscription; users: number }>()
  #lists: Subscription | undefined

  constructor(client: Client, listener: ChangeListener) {
    this.#client = client
    this.#listener = listener
  }

  /** Resolves once no change of a list can be missed, or it is clear that the upstream tells of none. */
  async followLists(): Promise<void> {
    const { tools, prompts, resources } = this.#client.capabilities
    const filter: SubscriptionFilter = {
      ...(tools?.listChanged && { toolsListChanged: true }),
      ...(prompts?.listChanged && { promptsListChanged: true }),
      ...(resources?.listChanged && { resourcesListChanged: true }),
    }
    if (Object.keys(filter).length === 0) return
    this.#lists ??= this.#listen(filter, () => {
      this.#lists = undefined
    })
    await this.#lists.ready.catch(() => undefined)
  }

  /** Has the upstream tell of a resource until `stop` is called. `isGranted` says whether it will. */
  followResource(uri: string): { isGranted: Promise<boolean>; stop(): void } {
    const forget = (): unknown => this.#resources.get(uri) === followed && this.#resources.delete(uri)
    const followed: { subscription: Subscription; users: number } = this.#resources.get(uri) ?? {
      subscription: this.#listen({ resourceSubscriptions: [uri] }, forget),
      users: 0,
    }
    this.#resources.set(uri, followed)
    followed.users++
    return {
      isGranted: followed.subscription.ready.then(({ resourceSubscriptions }) =>
        Boolean(resourceSubscriptions?.length),
      ),
      stop() {
        if (--followed.users > 0) return
        forget()
        followed.subscription.close()
      },
    }
  }

  #listen(filter: SubscriptionFilter, ended: () => void): Subscription {
    const subscription = this.#client.listen(filter)
    this.#relay(subscription).catch(this.#listener.failed).finally(ended)
    return subscription
  }

  async #relay(subscription: Subscription): Promise<void> {
    for await (const { method, params } of subscription) {
      const kinds = Object.hasOwn(KINDS_OF, method) && KINDS_OF[method]
      if (kinds) this.#listener.listsChanged(kinds)
      else if (method === 'notifications/resources/updated' && typeof params.uri === 'string') {
        this.#listener.resourceChanged(params.uri)
      }
    }
  }
}

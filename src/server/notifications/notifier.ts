import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { inBackground } from '../sessions/backends.ts'

/** Narrows who hears a notification. Left out: everybody who may see its subject. */
export interface Audience {
  /** One tenant. `null` is the callers that have none. */
  readonly namespace?: string | null | undefined
  /** One caller, by `ex.caller`. */
  readonly caller?: string | undefined
  /** One session or connection, by `ex.connectionId`. `null` is the callers that have none. */
  readonly connectionId?: string | null | undefined
}

const AUDIENCE: OptionNames<Audience> = { namespace: true, caller: true, connectionId: true }

/** What an author can announce. */
export type Announcement =
  | { readonly kind: 'tool' | 'prompt' | 'resource'; readonly isAnnounced: true }
  | { readonly uri: string }
  | { readonly method: string; readonly params: Fields; readonly key: string | undefined }

/** Where a registry's announcements go. */
export interface Announcer {
  announce(change: Announcement & Audience): Awaitable<void>
  /** Checks an extension's notification against its declaration. A failure has been reported already. */
  prepare(method: string, params: Fields): Awaitable<Announcement>
}

/**
 * Tells listeners on every worker that something has changed. Each promise resolves once the hub has the news, and
 * need not be awaited: a failure goes to `onError`.
 *
 * @example
 * await registry.notify.resourceUpdated('weather://lima', { namespace: 'acme' })
 */
export class Notifier {
  readonly #announcer: Announcer
  readonly #audience: Audience | undefined

  constructor(announcer: Announcer, audience?: Audience) {
    this.#announcer = announcer
    this.#audience = audience
  }

  /** Tells those who subscribed to this URI, and may still read it. */
  resourceUpdated(uri: string, to?: Audience): Promise<void> {
    if (typeof uri !== 'string') throw new TypeError("resourceUpdated takes the resource's URI as a string.")
    return this.#announce(() => ({ uri }), to)
  }

  /** Tells clients to list the tools again. */
  toolsListChanged(to?: Audience): Promise<void> {
    return this.#announce(() => ({ kind: 'tool', isAnnounced: true }), to)
  }

  /** Tells clients to list the prompts again. */
  promptsListChanged(to?: Audience): Promise<void> {
    return this.#announce(() => ({ kind: 'prompt', isAnnounced: true }), to)
  }

  /** Tells clients to list the resources and templates again. */
  resourcesListChanged(to?: Audience): Promise<void> {
    return this.#announce(() => ({ kind: 'resource', isAnnounced: true }), to)
  }

  /** Sends a notification that an extension declares. */
  send(method: string, params: Fields = {}, to?: Audience): Promise<void> {
    return this.#announce(() => this.#announcer.prepare(method, params), to)
  }

  #announce(make: () => Awaitable<Announcement>, to: Audience | undefined): Promise<void> {
    checkOptions('An audience', to, AUDIENCE)
    if (to && 'caller' in to && typeof to.caller !== 'string') throw new TypeError('"caller" must be an ex.caller.')
    // `{ namespace: user.tenant }` for a user with none must not become a broadcast.
    const namespace = to && 'namespace' in to ? (to.namespace ?? null) : this.#audience?.namespace
    const connectionId = to && 'connectionId' in to ? (to.connectionId ?? null) : undefined
    const audience = { namespace, caller: to?.caller, connectionId }
    const sent = (async () => andThen(make(), (change) => this.#announcer.announce({ ...change, ...audience })))()
    inBackground(() => sent)
    return sent
  }
}

import { writeJson } from '../../protocol/json.ts'
import { FILTERED_NOTIFICATIONS } from '../../protocol/types.ts'
import { type Awaitable, attempt } from '../../runtime/awaitable.ts'
import type { Hub } from '../../state/hub.ts'
import { sees } from '../catalog/access.ts'
import type { Access } from '../catalog/declarations.ts'
import { type Change, KINDS, keyOf, type ListChange, type Viewer } from '../catalog/provider.ts'
import { inBackground } from '../sessions/backends.ts'
import { CHANGES_TOPIC, type Notice, resourceNotice } from './notice.ts'

const RETRY_MS = 1000
/** How many unsent notices, and how many `visible` rules, are remembered. */
const REMEMBERED = 10_000

/** Puts a registry's changes on its hub. */
export class Publisher {
  readonly #hub: Hub
  /** This turn's list changes by their notice, so that many declarations make one. No rules means that everybody hears. */
  readonly #batched = new Map<string, { notice: Notice; rules: Set<string> | undefined }>()
  /** The `visible` rules of changed items, by name. A rule must outlive its item's removal, and cannot cross the hub. */
  readonly #rules = new Map<string, Access>()
  /** For each item, how many different rules it has had. Workers that change alike therefore agree on their names. */
  readonly #versions = new Map<string, { rule: unknown; count: number }>()
  readonly #unsent = new Map<string, Notice>()
  #isServing = false

  constructor(hub: Hub) {
    this.#hub = hub
  }

  /** Until a transport takes the registry, its declarations are not changes that anybody could hear of. */
  start(): void {
    this.#isServing = true
  }

  get isServing(): boolean {
    return this.#isServing
  }

  /** If the hub is down this fails, and the change is also sent again in the background until it is back. */
  publish(change: Change): Awaitable<void> {
    const { namespace, caller, connectionId } = change
    const audience = { namespace, caller, connectionId }
    if ('uri' in change) return this.#send({ ...resourceNotice(change.uri), ...audience })
    if ('method' in change)
      return this.#send({ method: change.method, key: change.key, params: change.params, ...audience })
    const notice = { method: FILTERED_NOTIFICATIONS[`${KINDS[change.kind].capability}ListChanged`], ...audience }
    const rule = change.visible && caller === undefined ? this.#remember(change) : undefined
    if ('isAnnounced' in change) return this.#send({ ...notice, only: rule ? [rule] : undefined })
    if (this.#isServing) this.#batch(notice, rule)
  }

  /** Whether a viewer passes any of the rules that a notice names. A rule that this worker never had hides nothing here. */
  passesAny(rules: readonly string[], viewer: Viewer): boolean {
    return rules.some((name) => this.#rules.has(name) && sees(this.#rules.get(name) as Access, viewer))
  }

  #batch(notice: Notice, rule: string | undefined): void {
    if (this.#batched.size === 0) queueMicrotask(() => this.#flush())
    const key = writeJson(notice)
    const { rules } = this.#batched.get(key) ?? { rules: new Set<string>() }
    this.#batched.set(key, { notice, rules: rule ? rules?.add(rule) : undefined })
  }

  #flush(): void {
    const batched = [...this.#batched.values()]
    this.#batched.clear()
    for (const { notice, rules } of batched) inBackground(() => this.#send({ ...notice, only: rules && [...rules] }))
  }

  #remember({ kind, added, removed, subject, visible }: ListChange): string {
    const item = added ?? removed
    const key = `${kind} ${item ? keyOf(kind, item.entry) : subject}`
    const last = this.#versions.get(key)
    const rule = item ?? visible
    const count = last ? last.count + (last.rule === rule ? 0 : 1) : 0
    const name = `${count} ${key}`
    keep(this.#versions, key, { rule, count })
    keep(this.#rules, name, { visible })
    return name
  }

  #send(notice: Notice): Awaitable<void> {
    return attempt(
      () => this.#hub.publish(CHANGES_TOPIC, notice),
      (error) => {
        if (this.#unsent.size === 0) this.#retryLater()
        if (this.#unsent.size < REMEMBERED) this.#unsent.set(writeJson(notice), notice)
        throw error
      },
    )
  }

  #retryLater(): void {
    setTimeout(async () => {
      try {
        for (const [key, notice] of this.#unsent) {
          await this.#hub.publish(CHANGES_TOPIC, notice)
          this.#unsent.delete(key)
        }
      } catch {
        this.#retryLater()
      }
    }, RETRY_MS).unref?.()
  }
}

/** Sets an entry. A map that is full forgets its older half. */
function keep<Value>(map: Map<string, Value>, key: string, value: Value): void {
  if (map.size >= REMEMBERED * 2) for (const old of [...map.keys()].slice(0, REMEMBERED)) map.delete(old)
  map.set(key, value)
}

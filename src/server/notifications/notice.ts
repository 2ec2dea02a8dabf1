// A change as it crosses the hub, and the interests by which listeners ask for changes.
import { FILTERED_NOTIFICATIONS, type Fields } from '../../protocol/types.ts'
import type { Audience } from './notifier.ts'

export const CHANGES_TOPIC = 'changes'
export const RESOURCE_UPDATED = FILTERED_NOTIFICATIONS.resourceSubscriptions
export const LIST_CHANGES: readonly string[] = Object.values(FILTERED_NOTIFICATIONS).filter(
  (method) => method !== RESOURCE_UPDATED,
)

/** A notification on its way to every worker. */
export interface Notice extends Audience {
  readonly method: string
  readonly params?: Fields | undefined
  /** Which one it is about, where listeners subscribe one by one. */
  readonly key?: string | undefined
  /** For a list change that only some callers can see: the names of the `visible` rules that say who. */
  readonly only?: readonly string[] | undefined
}

/** What a listener must have among its interests to hear a notice. */
export function interestIn(method: string, key?: string): string {
  return key === undefined ? method : `${method} ${key}`
}

const WATCHED = interestIn(RESOURCE_UPDATED, '')

/** The URI that an interest watches, if it is in a resource. */
export function watchedUri(interest: string): string | undefined {
  return interest.startsWith(WATCHED) ? interest.slice(WATCHED.length) : undefined
}

export function resourceNotice(uri: string): Notice {
  return { method: RESOURCE_UPDATED, key: uri, params: { uri } }
}

export type { Awaitable } from './protocol/awaitable.ts'
export type { Hub, HubEvent, HubListener, HubPage } from './state/hub.ts'
export type { SessionStore, Stored } from './state/session-store.ts'

export { type Answers, type ConnectOptions, connect, everyRevision } from './connect.ts'
export type { ContractCase, OpenWorker } from './contracts.ts'
export { hubContract } from './contracts-hub.ts'
export { sessionStoreContract } from './contracts-session-store.ts'

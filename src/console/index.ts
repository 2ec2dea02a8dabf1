export { type ConsoleNodeHandler, consoleFetchHandler, consoleNodeHandler } from './handlers.ts'
export type { ConsoleOptions } from './site.ts'

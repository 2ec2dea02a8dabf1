export { type ConsoleNodeHandler, consoleFetchHandler, consoleNodeHandler } from './handlers.ts'
export type { ConsoleOptions, ConsoleSignInOptions } from './site.ts'

export { telemetryClient } from './client.ts'
export type { TelemetryOptions } from './operation.ts'
export { telemetry } from './server.ts'

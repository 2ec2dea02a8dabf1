export { type OpenApiProvider, openapi } from './openapi.ts'
export type { Credential, OpenApiOptions } from './options.ts'

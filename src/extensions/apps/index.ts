export type { App, AppCsp, AppPermissions } from './app.ts'
export { apps } from './extension.ts'
export { appHost } from './host.ts'
export type { AppLink } from './link.ts'

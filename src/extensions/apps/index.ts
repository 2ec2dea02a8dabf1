export { appHost } from './host.ts'

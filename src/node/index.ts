export { type StdioOptions, stdio } from './stdio-target.ts'

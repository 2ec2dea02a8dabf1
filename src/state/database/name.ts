import { createHash } from 'node:crypto'

const PLAIN = /^[\w:./-]{1,200}$/

/** A key or topic as stored. Callers choose some of them, and databases refuse or confuse long and odd names. */
export function storedName(name: string): string {
  return PLAIN.test(name) ? name : `#${createHash('sha256').update(name, 'utf16le').digest('base64url')}`
}

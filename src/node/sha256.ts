import { hash } from 'node:crypto'

/** `#sha256` on Node, where Web Crypto's trip through the thread pool takes longer than the rest of a question. */
export function sha256(text: string): string {
  return hash('sha256', text, 'base64')
}

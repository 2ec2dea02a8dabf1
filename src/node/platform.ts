// `#platform` on Node.
import { setImmediate } from 'node:timers'

/** The first reply of a group waits for the handlers of the others, so a group stays small. */
const GROUP_SIZE = 16

let group: { readonly starts: Promise<void>; size: number } | undefined

/**
 * A busy server reads all of a turn's requests, then handles a group of them, and then writes that group's
 * replies. Doing one kind of work at a time keeps it in the processor's caches, which nearly halves the time of a request.
 * Each step waits on a promise of its own, so it keeps its own `AsyncLocalStorage` context.
 */
export function handleSoon(step: () => void): void {
  if (!group || group.size === GROUP_SIZE)
    group = { starts: new Promise((start) => setImmediate(begin, start)), size: 0 }
  group.size++
  void group.starts.then(step)
}

function begin(start: () => void): void {
  group = undefined
  start()
}

export function encodeBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64')
}

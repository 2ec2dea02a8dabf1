import type { HttpSender } from './sender.ts'

/**
 * The client's way to send HTTP, for providers that call other services. On Node it keeps connections alive over
 * `node:http`, which costs a fraction of what `fetch` does. Elsewhere, or if `fetcher` is given, it uses `fetch`.
 */
export async function httpSender(fetcher?: typeof fetch): Promise<HttpSender> {
  const { createSender } = await (fetcher ? import('./fetch-sender.ts') : import('#send'))
  return createSender(fetcher)
}

import type { HttpResponse, HttpSender } from './sender.ts'

/** Sends through `fetch`, on any runtime. */
export function createSender(fetcher: typeof fetch = fetch): HttpSender {
  return {
    async send({ url, method, headers, body }, owner): Promise<HttpResponse> {
      const controller = new AbortController()
      owner.onHangUp(() => controller.abort())
      const response = await fetcher(url.href, { method, headers, body, redirect: 'manual', signal: controller.signal })
      const reader = response.body?.getReader()
      // An injected fetch may pay no heed to the signal, so the body is cancelled too.
      const drop = (): void => {
        reader?.cancel().catch(() => {})
        controller.abort()
      }
      if (controller.signal.aborted) drop()
      else owner.onHangUp(drop)
      return {
        status: response.status,
        header: (name) => response.headers.get(name) ?? undefined,
        async read(take): Promise<void> {
          try {
            for (let next = await reader?.read(); next?.value; next = await reader?.read()) take(next.value)
          } catch (error) {
            drop()
            throw error
          }
        },
        drop,
      }
    },
    close(): void {},
  }
}

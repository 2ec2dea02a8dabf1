// A serverless runtime drops a request's timers and I/O once it is answered, unless it is asked to wait for them.

/** What a serverless runtime passes with a request, as a Cloudflare Worker's `ctx` is. */
export interface Serverless {
  waitUntil(work: Promise<unknown>): void
}

/** Absent until such a runtime has asked, so that no other pays for keeping count. */
let unfinished: Set<unknown> | undefined

/** Marks work that may go on after the request that began it has been answered. */
export function mayOutlastRequest(work: unknown): void {
  if (!unfinished || !(work instanceof Promise)) return
  const forget = (): unknown => unfinished?.delete(work)
  unfinished.add(work)
  work.then(forget, forget)
}

/**
 * Answers a request, and has the runtime wait for that and for the work that was marked meanwhile. Some of it may be
 * another request's, since nothing here tells which request the running code belongs to.
 */
export function answerAndWait<T>(answer: () => Promise<T>, runtime: Serverless): Promise<T> {
  unfinished ??= new Set()
  const earlier = new Set(unfinished)
  const begun = (): unknown[] => [...(unfinished ?? [])].filter((work) => !earlier.has(work))
  const answered = answer()
  runtime.waitUntil(answered.then(() => Promise.allSettled(begun())))
  return answered
}

/** About 24 days. A timer set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

export function pause(ms: number): Promise<void> {
  return new Promise((wake) => setTimeout(wake, ms))
}

/** Waits for `work`, but no longer than `ms`, which may be infinite. It leaves no timer behind. */
export async function withinTime(work: Promise<unknown> | undefined, ms: number): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const late = new Promise((wake) => {
    if (Number.isFinite(ms)) timer = setTimeout(wake, ms)
  })
  await Promise.race([work, late]).finally(() => clearTimeout(timer))
}

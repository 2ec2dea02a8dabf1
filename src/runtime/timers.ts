/** About 24 days. A timer set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

export function pause(ms: number): Promise<void> {
  return new Promise((wake) => setTimeout(wake, ms))
}

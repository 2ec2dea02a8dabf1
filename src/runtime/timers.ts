/** About 24 days. A timer set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

/** A stream that lasted this long does not count as a failure. */
export const HEALTHY_STREAM_MS = 1000

/** How long to wait before trying again after so many failures in a row. Jitter spreads the clients of one server. */
export function backoffMs(failures: number): number {
  return Math.min(100 * 2 ** failures, 15_000) * (0.5 + Math.random() / 2)
}

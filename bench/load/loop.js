/** Keeps `inFlight` runs of `step` going for `seconds`. Gives runs per second, and their p99 in milliseconds. */
export async function loop(step, { seconds, inFlight = 32 }) {
  const times = []
  const start = performance.now()
  const end = start + seconds * 1000
  const worker = async () => {
    for (let before = performance.now(); before < end; ) {
      await step()
      const after = performance.now()
      times.push(after - before)
      before = after
    }
  }
  await Promise.all(Array.from({ length: inFlight }, worker))
  const value = (times.length * 1000) / (performance.now() - start)
  return { value, p99: percentile99(times) }
}

export function percentile99(times) {
  return Float64Array.from(times).sort()[Math.floor(times.length * 0.99)]
}

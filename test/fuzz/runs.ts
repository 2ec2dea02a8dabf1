/** fast-check's settings for so many cases. `npm run stress` multiplies them, and may give another seed. */
export function runs(count) {
  const { PIPIT_FUZZ_SCALE = 1, PIPIT_FUZZ_SEED = 1 } = process.env
  return { numRuns: count * Number(PIPIT_FUZZ_SCALE), seed: Number(PIPIT_FUZZ_SEED) }
}

/** A long computation that yields wherever it may be paused. */
export type Work<Result> = Generator<void, Result, void>

/** How many characters or positions are handled between two chances to pause. */
export const STEP = 16_384
const SLICE_MS = 4

/** Runs `step` over the range a part at a time. Hot loops stay in plain functions, which optimize better than generators. */
export function* inSteps(from: number, to: number, step: (from: number, to: number) => void): Work<void> {
  for (let at = from; at < to; at += STEP) {
    step(at, Math.min(at + STEP, to))
    yield
  }
}

/** Finishes the work without a pause. */
export function atOnce<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next()
    if (step.done) return step.value
  }
}

/** Finishes the work in slices of a few milliseconds, between which other requests are served. */
export async function inSlices<Result>(work: Work<Result>): Promise<Result> {
  for (let pauseAt = performance.now() + SLICE_MS; ; ) {
    const step = work.next()
    if (step.done) return step.value
    if (performance.now() < pauseAt) continue
    await new Promise((resume) => setTimeout(resume))
    pauseAt = performance.now() + SLICE_MS
  }
}

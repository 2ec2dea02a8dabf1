/** A long computation that yields wherever it may be paused. */
export type Work<Result> = Generator<void, Result, void>

/** How many characters or positions are handled between two chances to pause. */
export const STEP = 16_384
/** The same for entries and keys, each of which has many characters. */
const ITEMS_PER_STEP = 512
const SLICE_MS = 4

/** Runs `step` over the range a part at a time. Hot loops stay out of generators, which optimize badly. */
export function* inSteps(from: number, to: number, step: (from: number, to: number) => void, size = STEP): Work<void> {
  for (let at = from; at < to; at += size) {
    step(at, Math.min(at + size, to))
    yield
  }
}

/** Calls `visit` with each number below `count`, which is that of some entries or keys. */
export function eachInSteps(count: number, visit: (index: number) => void): Work<void> {
  const step = (from: number, to: number): void => {
    for (let index = from; index < to; index++) visit(index)
  }
  return inSteps(0, count, step, ITEMS_PER_STEP)
}

/** Finishes the work without a pause. */
export function atOnce<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next()
    if (step.done) return step.value
  }
}

/** Goes on with the work until it is done, or `performance.now()` has reached `deadline`. */
export function until<Result>(work: Work<Result>, deadline: number): IteratorResult<void, Result> {
  for (;;) {
    const step = work.next()
    if (step.done || performance.now() >= deadline) return step
  }
}

/** Finishes the work in slices of a few milliseconds, between which other requests are served. */
export async function inSlices<Result>(work: Work<Result>): Promise<Result> {
  for (;;) {
    const step = until(work, performance.now() + SLICE_MS)
    if (step.done) return step.value
    await new Promise((resume) => setTimeout(resume))
  }
}

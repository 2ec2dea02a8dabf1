// Long computations, done a few milliseconds at a time so that other requests are served in between.

/** A long computation that yields wherever it may be paused. */
export type Work<Result> = Generator<void, Result, void>

/** How many characters or positions are handled between two chances to pause. */
export const STEP = 16_384
/** The same for items, such as a list's entries, each of which has many characters. */
const ITEMS_PER_STEP = 512
const SLICE_MS = 4

/** Runs `step` over the range a part at a time. Hot loops stay out of generators, which optimize badly. */
export function* inSteps(from: number, to: number, step: (from: number, to: number) => void, size = STEP): Work<void> {
  for (let at = from; at < to; at += size) {
    step(at, Math.min(at + size, to))
    yield
  }
}

/** Calls `visit` with each number below `count`, which is that of some items. */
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

/** How many computations are waiting for their next slice. */
let resting = 0

/** Waits until each of the others has had a slice, so that many computations do not add up to one long stretch. */
async function rest(): Promise<void> {
  await new Promise((resume) => setTimeout(resume, resting++ * (SLICE_MS + 1)))
  resting--
}

/**
 * Finishes the work in slices of a few milliseconds, between which other requests are served.
 *
 * @example
 * function* sum(rows) {
 *   let total = 0
 *   for (const row of rows) yield void (total += row.price)
 *   return total
 * }
 * await inSlices(sum(rows))
 */
export async function inSlices<Result>(work: Work<Result>): Promise<Result> {
  // The first slice does not wait its turn. If short jobs did, they would keep the line going, at 200 jobs a second.
  for (;;) {
    const step = until(work, performance.now() + SLICE_MS)
    if (step.done) return step.value
    await rest()
  }
}

/** For a long loop that awaits: it calls the returned function at each turn, and awaits what that gives. */
export function pacer(): () => Promise<void> | undefined {
  let deadline = performance.now() + SLICE_MS
  const resume = (): void => {
    deadline = performance.now() + SLICE_MS
  }
  return () => (performance.now() < deadline ? undefined : rest().then(resume))
}

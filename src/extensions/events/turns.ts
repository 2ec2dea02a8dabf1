// One event may have thousands of subscribers, and one subscriber thousands of events to catch up on. All such work in a
// process shares a few milliseconds of each turn of the event loop, so that other requests are served in between.

const TURN_MS = 10
/** On workerd the clock stands still while code runs, and one request must never wait for another's timer. */
const TAKES_TURNS = globalThis.navigator?.userAgent !== 'Cloudflare-Workers'

/** The present turn, once some work has begun in it. */
let turn: { endsAt: number } | undefined
/** What resumes each piece of work that waits, oldest first. */
const waiting = new Set<() => void>()

/**
 * Whether a piece of work has to wait for `nextTurn`, and then ask again. Ask just before work that does not await.
 * `laterMs` is roughly what the work goes on to cost after that, which the clock would show too late.
 */
export function isTurnOver(laterMs = 0): boolean {
  if (!TAKES_TURNS) return false
  const now = performance.now()
  if (!turn) {
    turn = { endsAt: now + TURN_MS }
    setTimeout(endTurn, 0, turn)
  }
  if (now >= turn.endsAt) return true
  turn.endsAt -= laterMs
  return false
}

/** Resolves in a later turn, after the work that was waiting already. */
export function nextTurn(): Promise<void> {
  // The turn's own timer may never fire, if it was set while an author's test was faking timers.
  if (waiting.size === 0) setTimeout(endTurn, 0, turn)
  return new Promise((resume) => waiting.add(resume))
}

async function endTurn(spent: typeof turn): Promise<void> {
  if (turn !== spent) return
  turn = undefined
  for (const resume of waiting) {
    if (isTurnOver()) return
    waiting.delete(resume)
    // Awaited so that the work runs before the clock is read again.
    await resume()
  }
}

// Slows the guessing of passwords. Guesses count against the address that they come from, and never against a name
// alone, since anybody could then lock its user out.
import { sha256 } from '#sha256'
import type { Verdict } from '../../http/auth-policy.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { pause } from '../../runtime/timers.ts'

/** The first `burst` wrong guesses are checked without a wait. Later ones are checked `everyMs` apart. */
interface Pace {
  readonly burst: number
  readonly everyMs: number
}

const AT_ONE_NAME: Pace = { burst: 10, everyMs: 2000 }
const AT_ALL_NAMES: Pace = { burst: 100, everyMs: 200 }
/** An attempt whose turn is further off than this is refused. */
const LONGEST_WAIT_MS = 10_000
const LONGEST_NAME = 64
/** At least this many of the latest accounts are remembered, and at most twice as many. */
const REMEMBERED = 20_000

/** What an address has tried, at one name or at all of them. */
class Account {
  readonly key: string
  hasSignedIn = false
  /** A digest of the credentials that were tried last. */
  lastTried: string | undefined
  readonly #pace: Pace
  /** When its guesses will have been forgiven. */
  #clearAt = 0

  constructor(key: string, pace: Pace) {
    this.key = key
    this.#pace = pace
  }

  get waitMs(): number {
    const { burst, everyMs } = this.#pace
    return Math.max(0, this.#clearAt - performance.now() - (burst - 1) * everyMs)
  }

  charge(): void {
    this.#clearAt = Math.max(this.#clearAt, performance.now()) + this.#pace.everyMs
  }

  refund(): void {
    this.#clearAt -= this.#pace.everyMs
  }
}

/** One policy's count of wrong guesses, on this worker. */
export class Guesses {
  #recent = new Map<string, Account>()
  #older = new Map<string, Account>()

  /** Runs `verify` when it is this attempt's turn. */
  attempt(address: string, username: string, password: string, verify: () => Awaitable<Verdict>): Awaitable<Verdict> {
    return andThen(sha256(`${address} ${username}:${password}`), (tried) => {
      const named = this.#accountOf(`${address} ${username.trim().slice(0, LONGEST_NAME).toLowerCase()}`, AT_ONE_NAME)
      // A user who has signed in from here is not held up by a neighbour who guesses at other names.
      const accounts = named.hasSignedIn ? [named] : [named, this.#accountOf(address, AT_ALL_NAMES)]
      const waitMs = Math.max(...accounts.map((account) => account.waitMs))
      if (waitMs > LONGEST_WAIT_MS) return 'throttled'
      for (const account of accounts) this.#remember(account)
      // A repeat is no new guess. It still waits while others do, or a quick answer would give the password away.
      if (waitMs === 0 && tried === named.lastTried) return verify()
      named.lastTried = tried
      // Charged beforehand, so that guesses which are sent together cannot all pass before the first has failed.
      for (const account of accounts) account.charge()
      return andThen(waitMs > 0 ? pause(waitMs).then(verify) : verify(), (verdict) => {
        if (typeof verdict !== 'object') return verdict
        named.hasSignedIn = true
        for (const account of accounts) account.refund()
        return verdict
      })
    })
  }

  #accountOf(key: string, pace: Pace): Account {
    return this.#recent.get(key) ?? this.#older.get(key) ?? new Account(key, pace)
  }

  /** Only attempts that are not refused come here, so one address cannot flood the others out of memory. */
  #remember(account: Account): void {
    if (this.#recent.size >= REMEMBERED) {
      this.#older = this.#recent
      this.#recent = new Map()
    }
    this.#recent.set(account.key, account)
  }
}

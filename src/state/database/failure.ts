/** Settles as `work` does, or rejects once `timeoutMs` has passed. */
export function within<T>(timeoutMs: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new TimedOut(`no answer in ${timeoutMs} ms (the option timeoutMs)`))
    // If it was this process that stalled, the answer is waiting in a socket, which is read before an immediate runs.
    const timer = setTimeout(() => setImmediate(giveUp), timeoutMs)
    work.then(resolve, reject).then(() => clearTimeout(timer))
  })
}

export class TimedOut extends Error {}

/** A driver's error, with the name of the database. */
export function failure(database: string, cause: unknown): Error {
  // A refused connection to a name with several addresses has a code and no message.
  const { message, code } = cause as NodeJS.ErrnoException
  return new Error(`${database} could not be used for shared state: ${message || code}`, { cause })
}

export function closedError(): Error {
  return new Error('the backend is closed. Close the server before its backend.')
}

/** For work that is tried again and again: reports the first failure of each outage, and says whether it worked. */
export function reportingOnce(onError: (error: unknown) => void): (work: Promise<unknown>) => Promise<boolean> {
  let working = true
  return async (work) => {
    try {
      await work
      working = true
    } catch (error) {
      if (working) onError(error)
      working = false
    }
    return working
  }
}

/** A value now, or a promise of one. The request path stays synchronous for as long as its steps are. */
export type Awaitable<T> = T | Promise<T>

/** Continues with `next` at once for a plain value, and after it settles for a promise. */
export function andThen<T, U>(value: Awaitable<T>, next: (value: T) => Awaitable<U>): Awaitable<U> {
  return value instanceof Promise ? value.then(next) : next(value)
}

/** Runs `step`, handing what it throws or rejects with to `recover`. */
export function attempt<T>(step: () => Awaitable<T>, recover: (error: unknown) => Awaitable<T>): Awaitable<T> {
  try {
    const value = step()
    return value instanceof Promise ? value.catch(recover) : value
  } catch (error) {
    return recover(error)
  }
}

/** Adopts a foreign thenable, such as a query builder that a user's function returns, as a real promise. */
export function adopt<T>(value: T | PromiseLike<T>): Awaitable<T> {
  return typeof (value as PromiseLike<T> | undefined)?.then === 'function' ? Promise.resolve(value) : (value as T)
}

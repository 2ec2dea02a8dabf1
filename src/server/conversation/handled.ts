// A handler may start several questions and await them one by one; the later rejections must not end the process.

export function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined)
  return promise
}

/** It is handled before it is rejected, which spares the runtime its costly tracking of unhandled rejections. */
export function rejection(error: unknown): Promise<never> {
  let reject!: (error: unknown) => void
  const promise = handled(
    new Promise<never>((_resolve, rejectWith) => {
      reject = rejectWith
    }),
  )
  reject(error)
  return promise
}

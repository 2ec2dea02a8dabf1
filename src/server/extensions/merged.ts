// One method of an extension that several mounted registries have, each with items of its own.
import type { Fields } from '../../protocol/types.ts'
import type { Method } from '../request/method.ts'

/** One registry's part of a method. */
export interface MethodPart {
  readonly method: Method
  readonly listField: string | undefined
  readonly itemNames: (() => readonly string[]) | undefined
}

/** A list is joined from every part. Any other request goes to the part that has its item, or else to the first. */
export function mergedMethod(first: MethodPart, parts: readonly MethodPart[]): Method {
  const { listField } = first
  const { nameParam } = first.method
  return {
    ...first.method,
    run(params, ex, request) {
      if (listField !== undefined) {
        request.limitCaching('personal')
        return Promise.all(parts.map(async ({ method }) => method.run(params, ex, request))).then((results) => ({
          [listField]: results.flatMap((result) => (result as Fields)[listField]),
        }))
      }
      const name = (nameParam && params[nameParam]) as string
      const { method } = parts.find(({ itemNames }) => itemNames?.().includes(name)) ?? first
      return method.run(params, ex, request)
    },
  }
}

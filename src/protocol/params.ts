// Reads the fields of a request's `params`, and refuses one of the wrong type by its path.
import { invalidParams } from './errors.ts'
import { isObject } from './messages.ts'
import type { Fields } from './types.ts'

export function stringParam(params: Fields, name: string, path = name): string {
  const value = params[name]
  if (typeof value !== 'string') throw invalidParams(`params.${path} must be a string.`)
  return value
}

/** An object that may be left out or null, which is the same as empty. */
export function objectParam(params: Fields, name: string, path = name): Fields {
  const value = params[name] ?? {}
  if (!isObject(value)) throw invalidParams(`params.${path} must be an object.`)
  return value
}

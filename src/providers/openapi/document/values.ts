// A document is somebody else's data, so any part of it may have the wrong type.

/** An object of a document, or of a call's arguments. */
export type Data = Record<string, unknown>

export function isObject(value: unknown): value is Data {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function objectOf(value: unknown): Data {
  return isObject(value) ? value : {}
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

/** The text without the space around it, or `undefined` if there is none. */
export function textOf(value: unknown): string | undefined {
  return (typeof value === 'string' && value.trim()) || undefined
}

/** An object's own member, so that a name such as `constructor` finds nothing inherited. */
export function memberOf(holder: unknown, name: string): unknown {
  const isHeld = typeof holder === 'object' && holder !== null && Object.hasOwn(holder, name)
  return isHeld ? (holder as Data)[name] : undefined
}

/** Checks a numeric option, because a cap of zero or NaN would silently keep nothing or everything. */
export function positive(name: string, value: number): number {
  if (typeof value === 'number' && value > 0) return value
  throw new RangeError(`The option ${name} is ${JSON.stringify(String(value))}. Give it a number above zero.`)
}

/**
 * A schema's pattern as a `RegExp`. JSON Schema asks for the `u` flag, under which everyday patterns such as `[\w-.]` are
 * syntax errors, so those are read without it. Throws if the pattern is valid neither way.
 */
export function nativePattern(source: string): RegExp {
  try {
    return new RegExp(source, 'u')
  } catch {
    return new RegExp(source)
  }
}

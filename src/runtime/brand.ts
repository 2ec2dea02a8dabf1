/**
 * Makes `instanceof type` true for instances that another copy of the package made. An author's module and the
 * library that serves it may each have their own copy, and an error must mean the same to both.
 */
export function brand(type: { prototype: object }, name: string): void {
  const mark = Symbol.for(`pipit-mcp.${name}`)
  Object.defineProperty(type.prototype, mark, { value: true })
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: { prototype: object }, value: unknown): boolean {
      // A subclass inherits this method, and must not claim every instance of its parent.
      if (this !== type) return Object.prototype.isPrototypeOf.call(this.prototype, value as object)
      return (value as Record<symbol, unknown> | undefined)?.[mark] === true
    },
  })
}

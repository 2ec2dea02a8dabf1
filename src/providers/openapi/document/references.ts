import { type Data, isObject, memberOf } from './values.ts'

/** Follows the references within one document. */
export class References {
  readonly #document: Data
  readonly #targets = new Map<string, unknown>()

  constructor(document: Data) {
    this.#document = document
  }

  /** What one `$ref` points to. Throws if that is not in the document. */
  target(ref: string): unknown {
    if (!this.#targets.has(ref)) this.#targets.set(ref, this.#find(ref))
    return this.#targets.get(ref)
  }

  /** The object at the end of a chain of references, with the fields that stand beside them. `what` names it in errors. */
  resolve(value: unknown, what: string): Data {
    const followed: string[] = []
    let found = value
    while (isObject(found) && typeof found.$ref === 'string') {
      const { $ref } = found
      if (followed.includes($ref)) throw new Error(`The reference "${$ref}" leads back to itself.`)
      followed.push($ref)
      const target = this.target($ref)
      const hasFields = isObject(target) && Object.keys(found).length > 1
      found = hasFields ? { ...target, ...found, $ref: target.$ref } : target
    }
    if (!isObject(found)) throw new Error(`${what} is not an object.`)
    return found
  }

  #find(ref: string): unknown {
    if (!ref.startsWith('#')) {
      throw new Error(`"${ref}" is in another document, and nothing is fetched. Bundle the documents into one.`)
    }
    const target = ref.startsWith('#/') ? keysOf(ref).reduce(memberOf, this.#document) : undefined
    if (target === undefined) throw new Error(`The reference "${ref}" leads nowhere.`)
    return target
  }
}

/** The keys of a JSON Pointer in a URI's fragment. Generators often leave a `%` unescaped, which then stays. */
export function keysOf(ref: string): string[] {
  const keys = ref.split('/').slice(1)
  return keys.map((key) =>
    key
      .replace(/(%[\da-f]{2})+/gi, (escapes) => new URLSearchParams(`key=${escapes}`).get('key') as string)
      .replaceAll('~1', '/')
      .replaceAll('~0', '~'),
  )
}

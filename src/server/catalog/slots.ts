// The places in a request's arguments that hold one argument's values: one place, or one for each member of a list.
import { readJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Argument } from './completion.ts'

const SCALAR = /^(?:-?(?:0|[1-9]\d{0,99})(?:\.\d+)?|true|false)$/

export class Slot {
  /** What the caller sent. It is neither a list nor `null`. */
  readonly sent: unknown
  /** The object that has the argument as a field. */
  readonly owner: Fields
  readonly #holder: Fields
  readonly #key: string | number
  readonly #takesText: boolean

  constructor(holder: Fields, key: string | number, owner: Fields, takesText: boolean) {
    this.sent = holder[key]
    this.owner = owner
    this.#holder = holder
    this.#key = key
    this.#takesText = takesText
  }

  /** What is there now. */
  get value(): unknown {
    return this.#holder[this.#key]
  }

  /** Puts a suggested value there, as a number or a boolean where the field takes no text. */
  fill(text: string): void {
    const isAsSent = typeof this.sent !== 'object' && text === String(this.sent)
    this.#holder[this.#key] = isAsSent ? this.sent : !this.#takesText && SCALAR.test(text) ? readJson(text) : text
  }
}

/** Arguments whose slots can be filled without changing the objects that the caller gave. */
export interface Draft {
  readonly args: Fields
  /** The slots of an argument whose values are wanted. A list may have millions, so no slot is made for the others. */
  slotsOf(argument: Argument, isWanted: (value: unknown) => boolean): Slot[]
}

export function draftOf(given: Fields): Draft {
  const args = { ...given }
  const copies = new Set<unknown>()

  function copyAt(holder: Fields, key: string | number): Fields {
    const part = holder[key] as Fields
    if (!copies.has(part)) holder[key] = Array.isArray(part) ? part.slice() : { ...part }
    copies.add(holder[key])
    return holder[key] as Fields
  }

  function slotsOf({ name, path = [name], takesText = true }: Argument, isWanted: (value: unknown) => boolean): Slot[] {
    const slots: Slot[] = []

    function visit(holder: Fields, key: string | number, depth: number, owner: Fields): void {
      const value = Object.hasOwn(holder, key) ? holder[key] : undefined
      if (value === undefined || value === null) return
      const inner = path[depth + 1]
      if (Array.isArray(value)) {
        const list = copyAt(holder, key)
        for (let index = 0; index < value.length; index++) visit(list, index, depth, owner)
      } else if (inner !== undefined && isObject(value)) {
        const object = copyAt(holder, key)
        visit(object, inner, depth + 1, object)
      } else if ((inner === undefined || isJsonText(value)) && isWanted(value)) {
        slots.push(new Slot(holder, key, owner, takesText))
      }
    }

    visit(args, path[0] as string, 0, args)
    return slots
  }

  return { args, slotsOf }
}

/** Validation may yet parse such text into an object, whose fields must not get past a strict source unseen. */
function isJsonText(value: unknown): boolean {
  return typeof value === 'string' && /^\s*[[{]/.test(value)
}

// The places in a request's arguments that hold one argument's values: one place, or one for each member of a list.
import { readJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Argument } from './completion.ts'

export interface Slot {
  /** What is there now. It is neither a list nor `null`. */
  read(): unknown
  /** Puts a suggested value there, as a number or a boolean where the field takes no text. */
  fill(value: string): void
  /** The object that has the argument as a field. */
  readonly owner: Fields
}

/** Arguments whose slots can be filled without changing the objects that the caller gave. */
export interface Draft {
  readonly args: Fields
  slotsOf(argument: Argument): Slot[]
}

const SCALAR = /^(?:-?(?:0|[1-9]\d{0,99})(?:\.\d+)?|true|false)$/

export function draftOf(given: Fields): Draft {
  const args = { ...given }
  const copies = new Set<unknown>()

  function copyAt(holder: Fields, key: string): Fields {
    const part = holder[key] as Fields
    if (!copies.has(part)) holder[key] = Array.isArray(part) ? part.slice() : { ...part }
    copies.add(holder[key])
    return holder[key] as Fields
  }

  function slotsOf({ name, path = [name], takesText = true }: Argument): Slot[] {
    const slots: Slot[] = []

    function visit(holder: Fields, key: string, depth: number, owner: Fields): void {
      const value = Object.hasOwn(holder, key) ? holder[key] : undefined
      if (value === undefined || value === null) return
      const inner = path[depth + 1]
      if (Array.isArray(value)) {
        const list = copyAt(holder, key)
        for (const index of value.keys()) visit(list, String(index), depth, owner)
      } else if (inner !== undefined && isObject(value)) {
        const object = copyAt(holder, key)
        visit(object, inner, depth + 1, object)
      } else if (inner === undefined || isJsonText(value)) {
        const fill = (text: string): void => {
          const isSame = typeof value !== 'object' && text === String(value)
          if (isSame) holder[key] = value
          else holder[key] = !takesText && SCALAR.test(text) ? readJson(text) : text
        }
        slots.push({ read: () => holder[key], fill, owner })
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

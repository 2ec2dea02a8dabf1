import { type Client, type CompletionRef, type Fields, readJson, type ToolRef, writeJson } from '../../../index.ts'
import { isObject } from '../../../protocol/messages.ts'
import { textOf } from '../text.ts'

/** Whom to ask about an argument, and what else is filled in. */
export interface Source {
  client: Client
  target: CompletionRef | ToolRef
  name: string
  filled: Record<string, string>
}

/** Gives the source of suggestions for a field that has one. `siblings` is the object that the field is in. */
export type Sources = (name: string, siblings: Fields) => Source | undefined

/** Completes each argument, or only those in `names`, in the light of the others in `value`. */
export function sourcesFor(client: Client, target: CompletionRef | ToolRef, value: Fields, names?: string[]): Sources {
  return (name, siblings) => {
    if (names && !names.includes(name)) return undefined
    const filled = [value, siblings].flatMap((fields) => flattened(readJson(writeJson(fields)) as Fields))
    return { client, target, name, filled: Object.fromEntries(filled.filter(([other]) => other !== name)) }
  }
}

/** The sources of the fields within `parent`. They are named with dots and without indexes, as in `lines.sku`. */
export function sourcesWithin(parent: string, sources: Sources | undefined): Sources | undefined {
  return sources && ((name, siblings) => sources(`${parent}.${name}`, { [parent]: siblings }))
}

function flattened(fields: Fields, prefix = ''): [string, string][] {
  return Object.entries(fields).flatMap(([name, part]): [string, string][] => {
    if (isObject(part)) return flattened(part, `${prefix}${name}.`)
    return part === null ? [] : [[prefix + name, textOf(part)]]
  })
}

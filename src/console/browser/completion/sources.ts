import type { Client, CompletionRef, Fields } from '../../../index.ts'
import { textOf } from '../text.ts'

/** Whom to ask about an argument, and what else is filled in. */
export interface Source {
  client: Client
  target: CompletionRef
  name: string
  filled: Record<string, string>
}

/** Gives the source of suggestions for a top-level field that has one. */
export type Sources = (name: string) => Source | undefined

/** Completes each argument in the light of the others in `value`. */
export function sourcesFor(client: Client, target: CompletionRef, value: Fields): Sources {
  return (name) => {
    const others = Object.entries(value).filter(([other]) => other !== name)
    return { client, target, name, filled: Object.fromEntries(others.map(([other, part]) => [other, textOf(part)])) }
  }
}

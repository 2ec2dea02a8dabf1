import type { Item, Tool } from '../../../index.ts'
import { ToolIndex } from './tool-index.ts'

/** Callers who see different tools have an index each, so that a hidden tool cannot even affect an order. */
const MAX_INDEXES = 16

/** Gives a function from a list of tools to the index of those that are searchable. It keeps the latest few indexes. */
export function recentIndexes(isSearchable: (tool: Item) => boolean): (tools: readonly Item[]) => ToolIndex {
  let recent: { readonly tools: readonly Item[]; readonly index: ToolIndex }[] = []
  return (tools) => {
    const known = recent.find((candidate) => haveSameEntries(candidate.tools, tools))
    const index = known?.index ?? new ToolIndex(tools.filter(isSearchable).map(({ entry }) => entry as Tool))
    recent = [{ tools, index }, ...recent.filter((other) => other !== known)].slice(0, MAX_INDEXES)
    return index
  }
}

function haveSameEntries(one: readonly Item[], other: readonly Item[]): boolean {
  if (one === other) return true
  return one.length === other.length && one.every(({ entry }, place) => entry === other[place]?.entry)
}

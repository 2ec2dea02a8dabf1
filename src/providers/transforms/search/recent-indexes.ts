import { type Item, inSlices, type Tool } from '../../../index.ts'
import { buildToolIndex, type ToolIndex } from './tool-index.ts'

/** Callers who see different tools have an index each, so that a hidden tool cannot even affect an order. */
const MAX_INDEXES = 16

type IndexOf = (tools: readonly Item[]) => Promise<ToolIndex>

/** Gives a function from a list of tools to the index of those that are searchable. It keeps the latest few indexes. */
export function recentIndexes(isSearchable: (tool: Item) => boolean): IndexOf {
  let recent: { readonly tools: readonly Item[]; readonly index: Promise<ToolIndex> }[] = []
  return (tools) => {
    const known = recent.find((candidate) => haveSameEntries(candidate.tools, tools))
    const index = known?.index ?? inSlices(buildToolIndex(tools.filter(isSearchable).map(({ entry }) => entry as Tool)))
    recent = [{ tools, index }, ...recent.filter((other) => other !== known)].slice(0, MAX_INDEXES)
    return index
  }
}

function haveSameEntries(one: readonly Item[], other: readonly Item[]): boolean {
  if (one === other) return true
  return one.length === other.length && one.every(({ entry }, place) => isSame(entry, (other[place] as Item).entry))
}

/** A transform that edits entries, to rename them say, makes new ones for each list. */
function isSame(one: object, other: object): boolean {
  if (one === other) return true
  const [ones, others] = [Object.values(one), Object.values(other)]
  return ones.length === others.length && ones.every((value, place) => value === others[place])
}

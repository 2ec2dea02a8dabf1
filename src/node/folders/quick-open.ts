import { type Choices, choices, type Match, type Matches } from '../../completion/choices.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { eachInSteps, inSlices, type Work } from '../../runtime/work.ts'
import { type FolderTree, IDLE_MS } from './folder-tree.ts'

/** After more changes than this between two keystrokes, the paths are indexed again, a few milliseconds at a time. */
const MAX_CHANGES = 2000

type Complete = (typed: string) => Promise<Matches<string>>

/** Completes the path of any file in a tree from an index in memory, which is dropped while nobody types. */
export function quickOpen(tree: FolderTree, match: Match): Complete {
  let open: { complete: Complete; idleTimer: NodeJS.Timeout } | undefined
  return (typed) => {
    if (!open) {
      const { complete, stop } = follow(tree, match)
      const close = (): void => {
        stop()
        open = undefined
      }
      open = { complete, idleTimer: setTimeout(close, IDLE_MS).unref() }
    }
    open.idleTimer.refresh()
    return open.complete(typed.replace(/^\s*(\.?\/)+/, ''))
  }
}

function follow(tree: FolderTree, match: Match): { complete: Complete; stop(): void } {
  const load = async () => inSlices(shortestFirst(await tree.files()))
  let source: Choices<Awaitable<Matches<string>>> | undefined
  /** By path: whether the file now exists. */
  const changes = new Map<string, boolean>()

  const stop = tree.watch((path, change) => {
    if (change === 'changed' || !source) return
    if (changes.set(path, change === 'added').size <= MAX_CHANGES) return
    source = undefined
    changes.clear()
  })

  async function complete(typed: string): Promise<Matches<string>> {
    source ??= choices(load, { match })
    if (changes.size > 0) {
      const paths = [...changes.keys()]
      source.delete(paths.filter((path) => !changes.get(path)))
      source.add(paths.filter((path) => changes.get(path)))
      changes.clear()
    }
    return source(typed)
  }
  return { complete, stop }
}

/** Of two paths that match equally well, the shorter is more often the one meant. */
function* shortestFirst(paths: readonly string[]): Work<string[]> {
  const byLength: string[][] = []
  yield* eachInSteps(paths.length, (index) => {
    const path = paths[index] as string
    byLength[path.length] ??= []
    byLength[path.length]?.push(path)
  })
  return ([] as string[]).concat(...byLength.filter(Boolean))
}

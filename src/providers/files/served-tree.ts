// The part of a folder that is served: its shared tree, less what the author's filter leaves out.
import { relative, sep } from 'node:path'
import { inSlices, type SourceFunction, type Work } from '../../index.ts'
// biome-ignore-start lint/style/noRestrictedImports: their index exports files(), which would be a circle
import { type FolderTree, folderTree } from '../../node/folders/folder-tree.ts'
import { quickOpen } from '../../node/folders/quick-open.ts'

// biome-ignore-end lint/style/noRestrictedImports: see above

type Filter = (path: string) => boolean

export interface ServedTree extends FolderTree {
  readonly complete: SourceFunction
}

export function servedTree(root: string | URL, filter: Filter | undefined): ServedTree {
  const tree = filter ? filtered(folderTree(root), filter) : folderTree(root)
  return { ...tree, complete: quickOpen(tree, 'fuzzy') }
}

function filtered(tree: FolderTree, filter: Filter): FolderTree {
  const isKept = (path: string): boolean => {
    const answer: unknown = filter(path)
    if (answer instanceof Promise) throw new TypeError('files(): "filter" must answer at once, not with a promise.')
    return Boolean(answer)
  }

  function* keep(all: readonly string[]): Work<readonly string[]> {
    const kept: string[] = []
    for (const [index, path] of all.entries()) {
      if (isKept(path)) kept.push(path)
      if (index % 256 === 0) yield
    }
    return kept
  }

  let latest: { readonly all: readonly string[]; readonly kept: readonly string[] } | undefined
  return {
    async files() {
      const all = await tree.files()
      if (latest?.all === all) return latest.kept
      const kept = await inSlices(keep(all))
      latest = { all, kept }
      return kept
    },
    watch: (listener) =>
      tree.watch((path, change) => {
        if (isKept(path)) listener(path, change)
      }),
    async resolve(path) {
      const [top, target] = await Promise.all([tree.resolve(''), tree.resolve(path)])
      // A link, or a disk that ignores case, gives a file a second path, so its real one is judged too.
      return top && target && isKept(path) && isKept(relative(top.real, target.real).replaceAll(sep, '/'))
        ? target
        : undefined
    },
  }
}

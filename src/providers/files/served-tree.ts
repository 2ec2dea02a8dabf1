// The part of a folder that is served: its shared tree, less what the author's filter leaves out.
import { relative, sep } from 'node:path'
import { choices, type SourceFunction } from '../../index.ts'
// biome-ignore-start lint/style/noRestrictedImports: both are public, but their index exports files(), which would be a circle
import { type FolderTree, folderTree } from '../../node/folders/folder-tree.ts'
import { paths } from '../../node/paths.ts'
// biome-ignore-end lint/style/noRestrictedImports: see above

export interface ServedTree extends FolderTree {
  readonly complete: SourceFunction
}

export function servedTree(root: string | URL, filter: ((path: string) => boolean) | undefined): ServedTree {
  const tree = folderTree(root)
  if (!filter) return { ...tree, complete: paths(root, { match: 'fuzzy' }) }

  const isKept = (path: string): boolean => {
    const answer: unknown = filter(path)
    if (answer instanceof Promise) throw new TypeError('files(): "filter" must answer at once, not with a promise.')
    return Boolean(answer)
  }

  let latest:
    | { readonly all: readonly string[]; readonly kept: readonly string[]; complete?: SourceFunction }
    | undefined
  async function current(): Promise<NonNullable<typeof latest>> {
    const all = await tree.files()
    if (latest?.all !== all) latest = { all, kept: all.filter(isKept) }
    return latest
  }

  return {
    files: async () => (await current()).kept,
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
    async complete(typed, filled, ex) {
      const state = await current()
      state.complete ??= choices(async () => state.kept.toSorted((one, other) => one.length - other.length), {
        match: 'fuzzy',
      })
      return state.complete(typed, filled, ex)
    },
  }
}

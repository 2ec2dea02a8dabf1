// The part of a folder that is served: its shared tree, less what the author's filter leaves out.
import { basename, posix, relative, sep } from 'node:path'
import { inSlices, type SourceFunction, type Work } from '../../index.ts'
// biome-ignore-start lint/style/noRestrictedImports: their index exports files(), which would be a circle
import type { Target } from '../../node/folders/disk.ts'
import { type FolderTree, folderTree } from '../../node/folders/folder-tree.ts'
import { quickOpen } from '../../node/folders/quick-open.ts'

// biome-ignore-end lint/style/noRestrictedImports: see above

type Filter = (path: string) => boolean

export interface ServedTree extends Omit<FolderTree, 'resolve'> {
  readonly complete: SourceFunction
  /** The file that a path leads to, if it is served. */
  find(path: string): Promise<Target | undefined>
  /** The path under which that file is listed. A path that leads to no file is given back. */
  listedPathOf(path: string): Promise<string>
}

export function servedTree(root: string | URL, filter: Filter | undefined): ServedTree {
  const whole = folderTree(root)
  const tree = filter ? filtered(whole, filter) : whole

  async function find(path: string): Promise<Target | undefined> {
    // People type an accent as one character, and some systems save it as two.
    const target = (await tree.resolve(path)) ?? (await tree.resolve(path.normalize('NFD')))
    return target?.isFolder ? undefined : target
  }

  async function listedPathOf(path: string): Promise<string> {
    const [top, file] = await Promise.all([whole.resolve(''), find(path)])
    if (!top || !file || pathWithin(top, file) === path) return path
    // A link to a folder is not listed, so the folder goes by its real path. A link to a file has a name of its own.
    const spelling = (await whole.resolve(path)) ? path : path.normalize('NFD')
    const folder = await whole.resolve(spelling.slice(0, spelling.lastIndexOf('/') + 1))
    const [name, realName] = [basename(spelling), basename(file.real)]
    return posix.join(pathWithin(top, folder ?? top), caseless(name) === caseless(realName) ? realName : name)
  }

  return { files: tree.files, watch: tree.watch, complete: quickOpen(tree, 'fuzzy'), find, listedPathOf }
}

function pathWithin(top: Target, { real }: Target): string {
  return relative(top.real, real).replaceAll(sep, '/')
}

/** Some disks take all the names that are the same in this form for one name. */
function caseless(name: string): string {
  return name.normalize('NFD').toLowerCase()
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

  /** Callers who ask while a list is being filtered share that work, and get the same array. */
  let latest: { readonly all: readonly string[]; readonly kept: Promise<readonly string[]> } | undefined
  return {
    async files() {
      const all = await tree.files()
      if (latest?.all === all) return latest.kept
      const kept = inSlices(keep(all))
      latest = { all, kept }
      // A filter that has thrown is asked again by the next call.
      kept.catch(() => {
        if (latest?.kept === kept) latest = undefined
      })
      return kept
    },
    watch: (listener) =>
      tree.watch((path, change) => {
        if (isKept(path)) listener(path, change)
      }),
    async resolve(path) {
      const [top, target] = await Promise.all([tree.resolve(''), tree.resolve(path)])
      // A link, or a disk that ignores case, gives a file a second path, so its real one is judged too.
      return top && target && isKept(path) && isKept(pathWithin(top, target)) ? target : undefined
    },
  }
}

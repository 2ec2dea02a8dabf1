import { join } from 'node:path'
import { inSlices } from '../../runtime/work.ts'
import { isHidden, openRoot, resolveInside, rootPath, type Target } from './disk.ts'
import { type FileChange, Mirror } from './mirror.ts'

export type { FileChange }
/** Is told of each change to the files of a watched folder. */
export type FileListener = (path: string, change: FileChange) => void

/** The visible files under a folder. Paths are relative to it, with `/` between their steps. */
export interface FolderTree {
  /** Every file's path, sorted. It is the same array until a file is added or removed. */
  files(): Promise<readonly string[]>
  /** Tells of each change after the first reading, until the returned function is called. It keeps no process alive. */
  watch(listener: FileListener): () => void
  /** Where a path really leads, unless it leaves the folder or goes through a dotfile. It asks the disk. */
  resolve(path: string): Promise<Target | undefined>
}

/** A tree that has no listener is forgotten this long after its last use. */
export const IDLE_MS = 30 * 60_000

/** By root, the trees that are in memory. */
const shared = new Map<string, SharedTree>()

/**
 * The files under `root`, read once and then kept up to date as they change. All users of one root share the work.
 * Dotfiles are left out, and so is a symlink that leads out of `root`.
 *
 * @example
 * const tree = folderTree('./handbook')
 * const stop = tree.watch((path, change) => console.log(path, change))
 * console.log(await tree.files())
 */
export function folderTree(root: string | URL): FolderTree {
  const folder = rootPath('folderTree()', root)
  const open = (): SharedTree => shared.get(folder) ?? new SharedTree(folder)
  return {
    files: () => open().files(),
    watch: (listener) => open().watch(listener),
    async resolve(path) {
      if (path.includes('\0') || path.split(/[/\\]/).some(isHidden)) return undefined
      const top = await openRoot(folder)
      return resolveInside(top, join(top, path))
    },
  }
}

class SharedTree {
  readonly #root: string
  readonly #listeners = new Set<FileListener>()
  readonly #idleTimer = setTimeout(() => this.#closeIfIdle(), IDLE_MS).unref()
  #mirror: Mirror | undefined
  #sorted: Promise<readonly string[]> | undefined

  constructor(root: string) {
    this.#root = root
    shared.set(root, this)
  }

  async files(): Promise<readonly string[]> {
    this.#idleTimer.refresh()
    const mirror = this.#open()
    await mirror.ready
    this.#sorted ??= inSlices(mirror.paths())
    return this.#sorted
  }

  watch(listener: FileListener): () => void {
    const own: FileListener = (path, change) => listener(path, change)
    this.#listeners.add(own)
    this.#open()
    return () => {
      if (this.#listeners.delete(own)) this.#idleTimer.refresh()
    }
  }

  #open(): Mirror {
    if (this.#mirror) return this.#mirror
    this.#mirror = new Mirror(this.#root, (path, change) => this.#tell(path, change))
    // `files` gives the error, and its next call tries again.
    this.#mirror.ready.catch(() => {
      this.#mirror = undefined
    })
    return this.#mirror
  }

  #tell(path: string, change: FileChange): void {
    if (change !== 'changed') this.#sorted = undefined
    for (const listener of this.#listeners) {
      try {
        listener(path, change)
      } catch (error) {
        console.error('folderTree(): a listener failed.', error)
      }
    }
  }

  #closeIfIdle(): void {
    if (this.#listeners.size > 0) return
    this.#mirror?.close()
    shared.delete(this.#root)
  }
}

import type { Dirent, FSWatcher, Stats } from 'node:fs'
import { basename, join } from 'node:path'
import type { Work } from '../../runtime/work.ts'
import { disk, inBatches, isHidden, openRoot, resolveInside, statsOf, versionOf, visibleEntries } from './disk.ts'

/** What happened to a file of a watched folder. */
export type FileChange = 'added' | 'removed' | 'changed'

const MAX_FILES = 1_000_000
/** Events are gathered for this long, since one save or checkout makes many. */
const GATHER_MS = 10
/** The system drops events without a word when too many come at once, so a burst this large is followed by a check. */
const BURST = 2000
/** How often every folder is checked for changes that gave no event, and how often if some cannot be watched. */
const CHECK_MS = 30_000
const UNWATCHED_CHECK_MS = 1000
/** A check waits at least this many times as long as the last one took. */
const CHECK_REST = 20

interface Folder {
  /** From the root, with a slash at the end unless it is the root. */
  readonly path: string
  readonly files: Set<string>
  readonly folders: Map<string, Folder>
  /** Its version when it was last read. One with symlinks has none, since what they lead to can change without it. */
  version?: string | undefined
  watcher?: FSWatcher | undefined
}

type Kind = 'file' | 'folder' | undefined

/**
 * The names of the visible files under a root, kept in step with the disk by a watcher on each folder. A symlink to a
 * folder is not entered: if it leads to a place under the root, the files there are listed by their own paths.
 */
export class Mirror {
  /** Settles when the tree has first been read. */
  readonly ready: Promise<void>
  readonly #root: string
  readonly #onChange: (path: string, change: FileChange) => void
  readonly #tree: Folder = { path: '', files: new Set(), folders: new Map() }
  #top = ''
  #fileCount = 0
  #isReady = false
  #isClosed = false
  /** One reading runs at a time. */
  #reading: Promise<void>
  /** The names that have had an event, by folder. */
  readonly #touched = new Map<Folder, Set<string>>()
  #gatherTimer: NodeJS.Timeout | undefined
  #checkTimer: NodeJS.Timeout | undefined

  constructor(root: string, onChange: (path: string, change: FileChange) => void) {
    this.#root = root
    this.#onChange = onChange
    this.ready = this.#readFirst()
    this.#reading = this.ready.catch(() => this.close())
  }

  /** The path of every file, sorted. A change that `onChange` is told of during the work may be in it or not. */
  *paths(): Work<string[]> {
    this.#assertSize()
    const paths: string[] = []
    yield* addPaths(this.#tree, paths)
    return paths
  }

  close(): void {
    this.#isClosed = true
    clearTimeout(this.#checkTimer)
    for (const folder of foldersUnder(this.#tree)) folder.watcher?.close()
  }

  async #readFirst(): Promise<void> {
    this.#top = await openRoot(this.#root)
    await this.#readAll([this.#tree])
    this.#isReady = true
    this.#scheduleCheck(0)
  }

  #assertSize(): void {
    if (this.#fileCount <= MAX_FILES) return
    throw new RangeError(`${this.#root} has too many files to index; the limit is ${MAX_FILES.toLocaleString('en')}.`)
  }

  /** Reads each of these folders and those under them, a level at a time, unless it is as it was last read. */
  async #readAll(folders: readonly Folder[]): Promise<void> {
    for (let level = folders; level.length > 0 && !this.#isClosed; ) {
      await inBatches(level, (folder) => this.#read(folder))
      level = level.flatMap((folder) => [...folder.folders.values()])
    }
  }

  /** Updates one folder's own entries. It is watched before it is read, so that no change falls in between. */
  async #read(folder: Folder): Promise<void> {
    const place = join(this.#top, folder.path)
    const version = await versionOf(place)
    if (version !== undefined && version === folder.version) return
    await this.#watch(folder, place)
    const entries = await visibleEntries(place)
    const present = new Set(entries.map(({ name }) => name))
    for (const name of [...folder.files, ...folder.folders.keys()]) if (!present.has(name)) this.#set(folder, name)

    const links = entries.filter((entry) => entry.isSymbolicLink())
    for (const entry of entries) if (!entry.isSymbolicLink()) this.#set(folder, entry.name, kindOf(entry))
    await inBatches(links, async ({ name }) => this.#set(folder, name, await this.#kindOfLink(join(place, name))))
    folder.version = links.length === 0 ? version : undefined
    this.#assertSize()
  }

  async #kindOfLink(link: string): Promise<Kind> {
    const target = await resolveInside(this.#top, link)
    return target && !target.isFolder ? 'file' : undefined
  }

  /** Records what a name in a folder now is. */
  #set(folder: Folder, name: string, kind?: Kind): void {
    const subfolder = folder.folders.get(name)
    if (subfolder && kind !== 'folder') {
      folder.folders.delete(name)
      for (const gone of foldersUnder(subfolder)) {
        gone.watcher?.close()
        this.#touched.delete(gone)
        for (const file of gone.files) this.#set(gone, file)
      }
    } else if (!subfolder && kind === 'folder') {
      folder.folders.set(name, { path: `${folder.path}${name}/`, files: new Set(), folders: new Map() })
    }

    const isFile = kind === 'file'
    if (isFile === folder.files.has(name)) return
    if (isFile) folder.files.add(name)
    else folder.files.delete(name)
    this.#fileCount += isFile ? 1 : -1
    if (this.#isReady) this.#onChange(folder.path + name, isFile ? 'added' : 'removed')
  }

  /** Watches afresh, since the folder may have been replaced. One that cannot be watched is checked often. */
  async #watch(folder: Folder, place: string): Promise<void> {
    const { watch } = await disk()
    const earlier = folder.watcher
    folder.watcher = undefined
    try {
      if (this.#isClosed) return
      folder.watcher = watch(place, { persistent: false }, (_event, name) => this.#touch(folder, name))
      folder.watcher.on('error', () => {
        folder.watcher = undefined
      })
    } catch {
      // The folder has gone, or the system's limit on watchers has been reached.
    } finally {
      earlier?.close()
    }
  }

  #touch(folder: Folder, name: string | null): void {
    // A folder's own removal comes as an event with its name. Only the root has no parent to notice it.
    const mayBeRoot = folder === this.#tree && name === basename(this.#top)
    if (mayBeRoot || name === null) this.#enqueue(() => this.#check())
    if (name === null || isHidden(name)) return
    this.#gatherTimer ??= setTimeout(() => {
      this.#gatherTimer = undefined
      this.#enqueue(() => this.#readTouched())
    }, GATHER_MS).unref()
    this.#touched.set(folder, (this.#touched.get(folder) ?? new Set<string>()).add(name))
  }

  #enqueue(read: () => Promise<void>): void {
    // What a failed reading missed, the next check finds.
    this.#reading = this.#reading.then(() => (this.#isClosed ? undefined : read())).catch(() => {})
  }

  async #readTouched(): Promise<void> {
    let count = 0
    for (const [folder, names] of [...this.#touched]) {
      // It is no longer there if it was under a folder that has just been found removed.
      if (!this.#touched.delete(folder)) continue
      count += names.size
      const subfolders: Folder[] = []
      await inBatches([...names], async (name) => {
        await this.#readName(folder, name)
        const subfolder = folder.folders.get(name)
        if (subfolder) subfolders.push(subfolder)
      })
      await this.#readAll(subfolders)
    }
    if (count >= BURST) await this.#check()
  }

  async #readName(folder: Folder, name: string): Promise<void> {
    const place = join(this.#top, folder.path, name)
    const stats = await statsOf(place)
    const kind = stats?.isSymbolicLink() ? await this.#kindOfLink(place) : stats && kindOf(stats)
    if (kind === 'file' && folder.files.has(name)) this.#onChange(folder.path + name, 'changed')
    else this.#set(folder, name, kind)
  }

  /** Finds the changes that gave no event. */
  async #check(): Promise<void> {
    const started = performance.now()
    try {
      this.#top = await openRoot(this.#root).catch(() => this.#top)
      await this.#readAll([this.#tree])
    } finally {
      this.#scheduleCheck(performance.now() - started)
    }
  }

  #scheduleCheck(lastCheckMs: number): void {
    clearTimeout(this.#checkTimer)
    if (this.#isClosed) return
    const isWatched = foldersUnder(this.#tree).every(({ watcher }) => watcher)
    const wait = Math.max(isWatched ? CHECK_MS : UNWATCHED_CHECK_MS, CHECK_REST * lastCheckMs)
    this.#checkTimer = setTimeout(() => this.#enqueue(() => this.#check()), wait).unref()
  }
}

function kindOf(entry: Dirent | Stats): Kind {
  if (entry.isDirectory()) return 'folder'
  return entry.isFile() ? 'file' : undefined
}

/** A subfolder sorts as its name with a slash, as the paths under it do, so each folder can be sorted by itself. */
function* addPaths({ path, files, folders }: Folder, paths: string[]): Work<void> {
  for (const name of [...files, ...Array.from(folders.keys(), (name) => `${name}/`)].sort()) {
    if (!name.endsWith('/')) paths.push(path + name)
    const subfolder = name.endsWith('/') && folders.get(name.slice(0, -1))
    if (subfolder) yield* addPaths(subfolder, paths)
  }
  yield
}

/** A folder and all under it. */
function foldersUnder(top: Folder): Folder[] {
  const folders = [top]
  for (const folder of folders) for (const subfolder of folder.folders.values()) folders.push(subfolder)
  return folders
}

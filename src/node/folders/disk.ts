// Reading under a root folder without ever leaving it.
import type { Dirent, Stats } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'

/** What a folder can be expected to answer when it changes under us or is closed to us. */
const UNAVAILABLE = new Set(['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG'])
/** Enough to keep the disk busy, without queueing the process's other file work behind a whole folder. */
const AT_ONCE = 32

let fs: Promise<typeof import('node:fs')> | undefined

/** Loaded on first use, so that a server with no folders starts without it. */
export function disk(): NonNullable<typeof fs> {
  fs ??= import('node:fs')
  return fs
}

/** Where a path really leads. */
export interface Target {
  real: string
  isFolder: boolean
}

/** The absolute path of a folder that was given to the function `where`. */
export function rootPath(where: string, root: string | URL): string {
  if (root instanceof URL) return resolve(fileURLToPath(root))
  if (typeof root === 'string' && root !== '') return resolve(root)
  throw new TypeError(`${where} needs a folder, as a path or a file URL, but got ${root === '' ? '""' : String(root)}.`)
}

/** The real path of a root. It can change, since a deployment may point a root that is a symlink elsewhere. */
export async function openRoot(root: string): Promise<string> {
  try {
    return await (await disk()).promises.realpath(`${root}${sep}`)
  } catch (cause) {
    throw new Error(`Pipit cannot open the folder ${root}; check that it exists and may be read.`, { cause })
  }
}

/** Where a path really leads, provided that is under the real path `top`, and through no dotfile. */
export async function resolveInside(top: string, path: string): Promise<Target | undefined> {
  const real = await (await disk()).promises.realpath(path).catch(ignoreUnavailable)
  if (real === undefined) return undefined
  const inside = relative(top, real)
  if (isAbsolute(inside) || inside.split(sep).some(isHidden)) return undefined
  const stats = await statsOf(real)
  return stats && { real, isFolder: stats.isDirectory() }
}

/** The entries of a folder, without its dotfiles. One that cannot be read has none. */
export async function visibleEntries(folder: string): Promise<Dirent[]> {
  const entries = await (await disk()).promises.readdir(folder, { withFileTypes: true }).catch(ignoreUnavailable)
  return entries?.filter(({ name }) => !isHidden(name)) ?? []
}

/** What is at a path, which may be a symlink. */
export async function statsOf(path: string): Promise<Stats | undefined> {
  return (await disk()).promises.lstat(path).catch(ignoreUnavailable)
}

/**
 * A text that changes whenever a folder's entries do. It is `undefined` for a folder that has only just changed,
 * because another change within the same tick of the file system's clock would leave the time as it is.
 */
export async function versionOf(folder: string): Promise<string | undefined> {
  const stats = await statsOf(folder)
  if (!stats) return undefined
  const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 50
  return Math.abs(Date.now() - stats.ctimeMs) > tickMs ? `${stats.ino} ${stats.ctimeMs} ${stats.mtimeMs}` : undefined
}

/** Calls `visit` with every item, a few at a time. It leaves none running when it fails. */
export async function inBatches<Item>(items: readonly Item[], visit: (item: Item) => Promise<unknown>): Promise<void> {
  for (let at = 0; at < items.length; at += AT_ONCE) {
    const outcomes = await Promise.allSettled(items.slice(at, at + AT_ONCE).map(visit))
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  }
}

/** Covers `..` as well as dotfiles. */
export function isHidden(name: string): boolean {
  return name.startsWith('.')
}

function ignoreUnavailable(error: NodeJS.ErrnoException): undefined {
  if (!UNAVAILABLE.has(error.code ?? '')) throw error
}

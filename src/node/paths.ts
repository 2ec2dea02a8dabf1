import type { Dirent } from 'node:fs'
import { basename, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { fold } from '../completion/fold.ts'
import { type Completion, MAX_COMPLETION_VALUES } from '../protocol/types.ts'

/** What a folder can be expected to answer when it changes under us or is closed to us. */
const UNAVAILABLE = new Set(['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG'])
/** Enough to keep the disk busy, without queueing the process's other file work behind a whole folder. */
const LINKS_AT_ONCE = 32

let fs: Promise<typeof import('node:fs/promises')> | undefined

/** Loaded on first use, so that a server with no paths starts without it. */
function disk(): NonNullable<typeof fs> {
  fs ??= import('node:fs/promises')
  return fs
}

interface Target {
  real: string
  isFolder: boolean
}

/**
 * A completion source for the paths under `root`, one folder at a time; folders end in `/`. It never leaves `root`, by
 * `..` or by symlink, and omits dotfiles.
 */
export function paths(root: string | URL): (typed: string) => Promise<Completion> {
  if (!(root instanceof URL) && (typeof root !== 'string' || root === '')) {
    throw new TypeError(`paths() needs a folder, as a path or a file URL, but got ${JSON.stringify(root)}.`)
  }
  const given = root instanceof URL ? fileURLToPath(root) : resolve(root)

  return async (typed) => {
    const top = await openRoot(given)
    const steps = typed.split('/')
    const needle = fold(steps.pop() ?? '')
    if (steps[0]?.trim() === '') return completion([])

    let folder = top
    let shown = ''
    for (const step of steps) {
      if (step === '' || step === '.') continue
      const entered = await enter(top, folder, step)
      if (!entered) return completion([])
      folder = entered.real
      shown += `${entered.name}/`
    }
    return completion(await namesIn(top, folder, needle), shown)
  }
}

function completion(names: string[], folder = ''): Completion {
  const values = names.slice(0, MAX_COMPLETION_VALUES).map((name) => folder + name)
  return { values, total: names.length, hasMore: names.length > values.length }
}

/** Resolved at each request, since a root that is a symlink may be pointed elsewhere by a deployment. */
async function openRoot(root: string): Promise<string> {
  try {
    return await (await disk()).realpath(`${root}${sep}`)
  } catch (cause) {
    throw new Error(`paths() cannot open the folder ${root}; check that it exists and may be read.`, { cause })
  }
}

/** Finds the subfolder named `step`, or failing that the first whose name is the same once folded. */
async function enter(top: string, folder: string, step: string): Promise<{ name: string; real: string } | undefined> {
  if (!isHidden(step) && basename(step) === step && !step.includes('\0')) {
    const target = await resolveInside(top, join(folder, step))
    if (target?.isFolder) return { name: step, real: target.real }
  }
  const needle = fold(step)
  for (const { entry, key } of await entriesIn(folder, needle)) {
    if (key !== needle) break
    const target = await resolveInside(top, join(folder, entry.name))
    if (target?.isFolder) return { name: entry.name, real: target.real }
  }
  return undefined
}

async function namesIn(top: string, folder: string, needle: string): Promise<string[]> {
  const entries = (await entriesIn(folder, needle)).map(({ entry }) => entry)
  const links = entries.filter((entry) => entry.isSymbolicLink())
  const targets = new Map<Dirent, Target | undefined>()
  for (let at = 0; at < links.length; at += LINKS_AT_ONCE) {
    const batch = links.slice(at, at + LINKS_AT_ONCE)
    await Promise.all(batch.map(async (link) => targets.set(link, await resolveInside(top, join(folder, link.name)))))
  }
  return entries
    .filter((entry) => !entry.isSymbolicLink() || targets.get(entry))
    .map((entry) => (entry.isDirectory() || targets.get(entry)?.isFolder ? `${entry.name}/` : entry.name))
}

/** The visible entries whose folded name starts with `needle`, sorted by it, which puts an exact match first. */
async function entriesIn(folder: string, needle: string): Promise<{ entry: Dirent; key: string }[]> {
  const entries = (await (await disk()).readdir(folder, { withFileTypes: true }).catch(ignoreUnavailable)) ?? []
  return entries
    .map((entry) => ({ entry, key: fold(entry.name) }))
    .filter(({ entry, key }) => key.startsWith(needle) && !isHidden(entry.name))
    .sort((a, b) => compare(a.key, b.key) || compare(a.entry.name, b.entry.name))
}

/** Where a path really leads, provided that is under the real path `top`, and through no dotfile. */
export async function resolveInside(top: string, path: string): Promise<Target | undefined> {
  const { realpath, stat } = await disk()
  const real = await realpath(path).catch(ignoreUnavailable)
  if (real === undefined) return undefined
  const inside = relative(top, real)
  if (isAbsolute(inside) || inside.split(sep).some(isHidden)) return undefined
  const stats = await stat(real).catch(ignoreUnavailable)
  return stats && { real, isFolder: stats.isDirectory() }
}

/** Covers `..` as well as dotfiles. */
function isHidden(name: string): boolean {
  return name.startsWith('.')
}

function ignoreUnavailable(error: NodeJS.ErrnoException): undefined {
  if (!UNAVAILABLE.has(error.code ?? '')) throw error
}

function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b)
}
